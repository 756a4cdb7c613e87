# shellcheck shell=bash disable=SC2154 # common.sh and services.sh set scratch and unprivileged
# Sourced by check-deploy, inside its namespaces: stands in for Docker and Fly, with their files' settings.

payer_key=0x1111111111111111111111111111111111111111111111111111111111111111
payer=0x19e7e376e7c213b7e7e7e46cc70a5dd086daff2a
treasury=0x2222222222222222222222222222222222222222
# In micro-USDC.
price=10000

# Compose's host names lead to loopback, and the server is where a user other than root can run it.
enter_network() {
  ip link set lo up
  [[ $(ip -o link show up | wc -l) == 1 ]] || fail "this network has more than loopback"
  chmod a+x "$scratch"
  echo "127.0.0.1 localhost $(compose '.services | keys | join(" ")')" >"$scratch/hosts"
  chmod a+r "$scratch/hosts"
  mount --bind "$scratch/hosts" /etc/hosts
  install -d -m 755 "$scratch/bin"
  install -m 755 "$(command -v styx-server)" "$scratch/bin/$(basename "$(image COPY | awk '{ print $NF }')")"
}

# environment SERVICE: its NAME=VALUE lines.
environment() {
  compose ".services.$1.environment | to_entries[] | select(.value != null) | .key + \"=\" + .value"
}

# await_health SERVICE LOG: until the service's own health check passes.
await_health() {
  local test
  mapfile -t test < <(compose ".services.$1.healthcheck.test | .[1:][]")
  wait_for "$2" "${test[@]}" || fail "$1 did not pass its health check"
}

# Runs PostgreSQL, Valkey and SeaweedFS as the Compose file does.
start_stores() {
  local data="$scratch/postgres" command variables
  mkdir "$data" "$scratch/s3"

  mapfile -t command < <(compose '.services.s3.command[]')
  mapfile -t variables < <(environment s3)
  # Its sockets have fixed names in /tmp, so it gets a /tmp of its own, which also stands for its volume.
  # shellcheck disable=SC2016 # the inner shell expands these
  unshare --mount sh -c 'mount --bind "$0" /tmp && exec env "$@" -dir=/tmp' "$scratch/s3" \
    "${variables[@]}" weed -logtostderr "${command[@]}" >"$scratch/s3.log" 2>&1 &
  children+=($!)

  mapfile -t command < <(compose '.services.redis.command[]')
  (cd "$scratch" && exec "${command[@]}") >"$scratch/redis.log" 2>&1 &
  children+=($!)
  await_health redis "$scratch/redis.log"

  PGUSER=$(compose .services.postgres.environment.POSTGRES_USER)
  PGPASSWORD=$(compose .services.postgres.environment.POSTGRES_PASSWORD)
  export PGUSER PGPASSWORD PGHOST=127.0.0.1
  install -m 644 <(echo "$PGPASSWORD") "$scratch/password"
  ((EUID != 0)) || chown nobody "$data"
  (cd / && "${unprivileged[@]}" initdb -D "$data" -U "$PGUSER" --pwfile "$scratch/password" -A scram-sha-256 \
    -E UTF8 --no-locale --no-sync >"$data.log")
  (cd / && exec "${unprivileged[@]}" postgres -D "$data" -h 127.0.0.1 -k '') >"$data.log" 2>&1 &
  children+=($!)
  await_health postgres "$data.log"
  await_health s3 "$scratch/s3.log"
}

# launch_chain ID: starts it, for `use_chain` to wait for.
launch_chain() {
  # It ends when its input does.
  mkfifo "$scratch/chain-$1.in"
  node e2e/chain/dist/stack.js --chain-id "$1" <>"$scratch/chain-$1.in" >"$scratch/chain-$1.json" 2>"$scratch/chain-$1.log" &
  children+=($!)
}

# use_chain ID: sets rpc, facilitator and control, and cdp_id and cdp_secret, which the facilitator then requires.
use_chain() {
  local chain="$scratch/chain-$1"
  wait_for "$chain.log" test -s "$chain.json" || fail "chain $1 did not start"
  read -r rpc facilitator control < <(json '[.rpc, .facilitator, .control] | join(" ")' "$chain.json")
  read -r cdp_id cdp_secret < <(op '{"op": "auth", "cdp": "ed25519"}' | json '.id + " " + .secret')
  op "{\"op\": \"fund\", \"address\": \"$payer\", \"usdc\": \"$price\"}" >/dev/null
}

# op JSON: as e2e/chain/README.md describes.
op() {
  curl -sS --fail-with-body --max-time 30 --header 'Content-Type: application/json' --data "$1" "$control"
}

# status PATH [CURL_OPTION…]
status() {
  curl -s --max-time 10 --output "$scratch/reply" --write-out '%{http_code}' "${@:2}" "http://127.0.0.1:$(image EXPOSE)$1"
}

# Becomes COMMAND…, with the image's user and variables, and no others but `settings`. It cannot write to its folder.
become() {
  local user=(--ambient-caps=-all --inh-caps=-all) variables uid gid
  IFS=: read -r uid gid < <(image USER)
  ((EUID != 0)) || user+=(--reuid="$uid" --regid="$gid" --clear-groups)
  mapfile -t variables < <(image ENV)
  cd / && exec setpriv "${user[@]}" env -i PATH="$scratch/bin" "${variables[@]}" "${settings[@]}" "$@"
}

# container [ARGUMENT…]: becomes the image's ENTRYPOINT, with these in place of its CMD.
container() {
  local entrypoint arguments=("$@")
  mapfile -t entrypoint < <(image ENTRYPOINT | json '.[]')
  (($#)) || mapfile -t arguments < <(image CMD | json '.[]')
  become "${entrypoint[@]}" "${arguments[@]}"
}

start_server() {
  container >"$scratch/styx.out" 2>"$scratch/styx.log" &
  server=$!
  children+=("$server")
  wait_for "$scratch/styx.log" grep -q 'listening on' "$scratch/styx.out" || fail "the server did not start"
  [[ $(stat -c %u "/proc/$server") != 0 ]] || fail "the server runs as root"
}

# stop_server SIGNAL
stop_server() {
  kill -s "$1" "$server"
  wait "$server" || fail "the server exited with $? on $1"
  unset 'children[-1]'
  rm "$scratch/styx.out"
}

# pay NETWORK: buys credit through the official client.
pay() {
  op "{\"op\": \"pay\", \"client\": \"v2\", \"key\": \"$payer_key\",
    \"url\": \"http://127.0.0.1:$(image EXPOSE)/v1/styx/credit\",
    \"headers\": {\"content-type\": \"application/json\"}, \"body\": \"{\\\"amount\\\": \\\"$price\\\"}\"}" >"$scratch/paid"
  [[ $(json '.status < 300 and .receipt.success' "$scratch/paid") == true ]] || fail "paying gave $(<"$scratch/paid")"
  expect "the payment's network" "$(json .receipt.network "$scratch/paid")" "$1"
}

# The money is on the chain, and the books agree once it is final.
check_paid() {
  expect "the treasury's balance" "$(op "{\"op\": \"balance\", \"address\": \"$treasury\"}" | json .usdc)" "$price"
  op '{"op": "mine", "blocks": 10}' >/dev/null
  (become styx-server audit) >"$scratch/audit" 2>&1 || fail "the audit says: $(<"$scratch/audit")"
}

# secret NAME: what an operator would set it to here.
secret() {
  case $1 in
    STYX_MASTER_KEY) od -An -N32 -tx1 /dev/urandom | tr -d ' \n' ;;
    STYX_PUBLIC_URL) echo https://styx.example ;;
    STYX_RPC_URL) echo "$rpc" ;;
    BARDO_OWNER_ADDRESS) echo "$treasury" ;;
    FACILITATOR_URL) echo "$facilitator" ;;
    CDP_API_KEY_ID) echo "$cdp_id" ;;
    CDP_API_KEY_SECRET) echo "$cdp_secret" ;;
    DATABASE_URL) echo postgresql://fly-user:password@postgres/fly-db ;;
    STORAGE_BUCKET) echo fly-bucket ;;
    REDIS_URL | AWS_*) compose ".services.styx.environment.$1" ;;
    *) fail "the manual sets $1, which this check has no value for" ;;
  esac
}

run_fly() {
  local name value release metrics
  use_chain 8453
  # Managed Postgres gives no superuser.
  psql -q -d postgres -c "CREATE USER \"fly-user\" PASSWORD 'password'" -c 'CREATE DATABASE "fly-db" OWNER "fly-user"'
  mapfile -t settings < <(fly_toml '.env | to_entries[] | .key + "=" + .value')
  for name in $(documented_secrets); do
    value=$(secret "$name")
    settings+=("$name=$value")
  done

  read -r -a release < <(fly_toml .deploy.release_command)
  (container "${release[@]}") >"$scratch/release" 2>&1 || fail "the release command says: $(<"$scratch/release")"
  start_server
  expect "the health check's status" "$(status "$(fly_toml '.http_service.checks[0].path')")" 200
  pay eip155:8453
  check_paid
  metrics=$(fly_toml .metrics.path)
  expect "the status of the metrics through the proxy" "$(status "$metrics" --header 'Fly-Client-IP: 192.0.2.1')" 403
  expect "the status of the metrics" "$(status "$metrics")" 200
  grep -q '^styx_upstream_calls_total{service="redis",outcome="ok"}' "$scratch/reply" || fail "Redis was not used"
  while read -r name; do
    grep -q "^$name\b" "$scratch/reply" || fail "the manual alerts on $name, which is not a metric"
  done < <(grep -oE 'styx_[a-z_]+' <(grep '^|' docs/deploy.md))
  stop_server "$(fly_toml .kill_signal)"
  json .level "$scratch/styx.log" >/dev/null || fail "the log is not JSON"
}

# run_compose [NAME=VALUE…]: with those lines in .env, and a new database.
run_compose() {
  local database
  resolve_compose "STYX_MASTER_KEY=$(secret STYX_MASTER_KEY)" STYX_PAYMENTS=sandbox "$@"
  database=$(compose .services.postgres.environment.POSTGRES_DB)
  PGOPTIONS='-c client_min_messages=warning' dropdb --if-exists "$database"
  createdb "$database"
  mapfile -t settings < <(environment styx)

  start_server
  await_health styx "$scratch/styx.log"
  pay eip155:84532
  (($# == 0)) || check_paid
  expect "the status of the metrics" "$(status /metrics)" 200
  expect "the status of a file of the portal" "$(status /assets/licences.txt)" 200
  stop_server "$(compose '.services.styx.stop_signal // "SIGTERM"')"
}

run_all() {
  local name real=(STYX_PAYMENTS=x402 STYX_NETWORK=base-sepolia)
  resolve_compose STYX_MASTER_KEY=any STYX_PAYMENTS=sandbox
  enter_network
  launch_chain 8453
  launch_chain 84532
  start_stores

  run_fly
  echo "ok: fly.toml releases, starts, is paid on Base, and stops"
  use_chain 84532
  run_compose
  echo "ok: docker-compose.yml starts, is paid in play money, and stops"
  for name in STYX_PUBLIC_URL STYX_RPC_URL BARDO_OWNER_ADDRESS FACILITATOR_URL CDP_API_KEY_ID CDP_API_KEY_SECRET; do
    real+=("$name=$(secret "$name")")
  done
  run_compose "${real[@]}"
  echo "ok: docker-compose.yml with x402 starts, is paid on Base Sepolia, and stops"
}
