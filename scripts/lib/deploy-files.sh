# shellcheck shell=bash disable=SC2154 # common.sh sets scratch
# Sourced by check-deploy: reads the deployment files, and holds them to one another.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT FOUND WANTED
expect() {
  [[ $2 == "$3" ]] || fail "$1 is '$2', and should be '$3'"
}

# json QUERY [FILE]
json() {
  yq --input-format json --output-format json --indent 0 --unwrapScalar "$@"
}

# fly_toml QUERY
fly_toml() {
  yq --input-format toml --output-format json --indent 0 --unwrapScalar "$1" fly.toml
}

# instructions NAME: the arguments of each such instruction in the Dockerfile.
instructions() {
  sed -n "s/^$1 //p" deploy/Dockerfile
}

# image NAME: the same, in the last stage alone.
image() {
  tac deploy/Dockerfile | sed '/^FROM /q' | tac | sed -n "s/^$1 //p"
}

# resolve_compose [NAME=VALUE…]: has Compose read its file, with those lines as .env, for `compose` to query.
resolve_compose() {
  local project="$scratch/compose"
  mkdir -p "$project"
  printf '%s\n' "$@" >"$project/.env"
  env -i PATH="$PATH" HOME="$project" docker-compose --file docker-compose.yml --project-directory "$project" \
    config --format json >"$scratch/compose.json"
}

# compose QUERY
compose() {
  json "$1" "$scratch/compose.json"
}

# The names of the secrets that the manual's first deployment sets, by a command or from its file.
documented_secrets() {
  sed -n '/^### Make the app/,/^### First/p' docs/deploy.md |
    sed -n -E 's/^([A-Z][A-Z0-9_]*)=.*/\1/p; s/.*# sets //p' | grep -oE '[A-Z][A-Z0-9_]+'
}

# Lays out what the Dockerfile copies, and looks there for what Cargo will need.
check_build_context() {
  local context="$scratch/context" words source target member
  while read -r -a words; do
    [[ ${words[0]} != --from=* ]] || continue
    target="$context/${words[-1]}"
    mkdir -p "$target"
    for source in "${words[@]:0:${#words[@]}-1}"; do
      [[ -e $source ]] || fail "the Dockerfile copies $source, which is missing"
      grep -qxF "!$source" .dockerignore || fail "the Dockerfile copies $source, which .dockerignore leaves out"
      if [[ -d $source ]]; then
        tar -c -C "$source" --exclude node_modules --exclude target . | tar -x -C "$target"
      else
        cp "$source" "$target"
      fi
    done
  done < <(instructions COPY)
  for member in $(yq --output-format yaml '.workspace.members[]' Cargo.toml); do
    [[ -e $context/$member/Cargo.toml ]] || fail "the Dockerfile does not copy the crate $member"
  done
  expect "the list of broken links in the build" "$(find "$context" -xtype l -printf '%P ')" ""
}

check_files() {
  local port rust user seconds
  # The server's longest shutdown: for work under way, and then for the database.
  local shutdown=$((35 + 5))

  ! resolve_compose STYX_PAYMENTS=sandbox 2>"$scratch/refusal" || fail "Compose runs without a master key"
  grep -q 'openssl rand' "$scratch/refusal" || fail "Compose does not say how to make a key: $(<"$scratch/refusal")"
  resolve_compose STYX_MASTER_KEY=any STYX_PAYMENTS=sandbox

  check_build_context
  rust=$(yq --output-format yaml '.workspace.package.rust-version' Cargo.toml)
  instructions FROM | grep -q "^rust:${rust}[-.]" || fail "the Dockerfile does not build with Rust $rust"
  grep -q 'cargo build.* --locked' deploy/Dockerfile || fail "the Dockerfile does not build with --locked"
  instructions COPY | grep -q -- '^--from=portal .* styx-server/portal-dist$' || fail "the Dockerfile builds no portal in"
  user=$(image USER)
  [[ $user =~ ^[1-9][0-9]*:[1-9][0-9]*$ ]] || fail "the image's user is '$user', and should be a UID:GID other than 0"
  expect "Fly's Dockerfile" "$(fly_toml .build.dockerfile)" deploy/Dockerfile
  expect "Compose's Dockerfile" "$(compose .services.styx.build.dockerfile)" deploy/Dockerfile
  # The runs take all three from the image.
  expect "what Compose overrides" "$(compose '.services.styx | .user // .entrypoint // .command')" null
  expect "what Fly overrides" "$(fly_toml '.processes // .experimental')" null

  port=$(image EXPOSE)
  expect "the image's address" "$(image ENV | sed -n 's/^STYX_LISTEN=//p')" "0.0.0.0:$port"
  expect "Fly's port" "$(fly_toml .http_service.internal_port)" "$port"
  expect "Fly's metrics port" "$(fly_toml .metrics.port)" "$port"
  expect "what Compose publishes" \
    "$(compose '[.services[] | select(.ports) | key + " " + (.ports[] | .host_ip + ":" + .target)] | join(", ")')" \
    "styx 127.0.0.1:$port"

  expect "Fly's auto-stop" "$(fly_toml .http_service.auto_stop_machines)" off
  for seconds in "$(fly_toml .kill_timeout)" "$(compose .services.styx.stop_grace_period)"; do
    ((${seconds%s} > shutdown)) || fail "a stop is given ${seconds%s} seconds, and can take $shutdown"
  done
  expect "the list of services with no health check" "$(compose '.services[] | select(.healthcheck == null) | key')" ""
  expect "the list of images with no version" \
    "$(compose '.services[].image | select(.) | select(test(":v?[0-9]+[.][0-9]+") | not)')" ""
  expect "SeaweedFS's telemetry" "$(compose '.services.s3.command[] | select(test("telemetry"))')" -master.telemetry=false
  expect "Qdrant's opt-out of telemetry" "$(compose .services.qdrant.environment.QDRANT__TELEMETRY_DISABLED)" true
}
