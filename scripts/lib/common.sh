# shellcheck shell=bash
# Sourced by the scripts: a scratch folder, processes that end with the script, and a Styx server.

[[ -z ${STYX_TEST_PROGRAMS:-} ]] || STYX_TEST_PROGRAMS=$(realpath -e "$STYX_TEST_PROGRAMS")
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

# A developer's own settings must not point a demo or a test at real data.
for name in $(compgen -e | grep -E '^(BARDO_|GOLEM_|AWS_|CDP_|FACILITATOR_|REDIS_URL$|DATABASE_URL$|STORAGE_BUCKET$|STYX_)' |
  grep -vE '^STYX_(TEST_|CACHE$)'); do
  unset "$name"
done

scratch=$(mktemp -d "${TMPDIR:-/tmp}/styx.XXXXXX")
litter=("$scratch")
children=()

clean_up() {
  for pid in ${children[@]+"${children[@]}"}; do
    kill -INT "$pid" 2>/dev/null || true
  done
  wait
  rm -rf "${litter[@]}"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# wait_for LOG COMMAND…: until COMMAND succeeds. Fails, showing LOG, if the newest child ends or a minute passes.
wait_for() {
  local log=$1 deadline=$((SECONDS + 60))
  shift
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${children[${#children[@]} - 1]}" 2>/dev/null; then
      tail -n 20 "$log" >&2
      return 1
    fi
    sleep 0.1
  done
}

target_folder() {
  cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}

# build PROFILE PACKAGE…: builds those, and puts their programs first on the PATH. Release builds are made one at a
# time, as `cargo install` makes them, so that neither gets the other's features.
build() {
  local package
  if [[ $1 == dev ]]; then
    cargo build --locked --bin styx-server --bin golem
  else
    for package in "${@:2}"; do
      cargo build --locked --profile "$1" --package "$package"
    done
  fi
  PATH="$(target_folder)/${1/#dev/debug}:$PATH"
}

# provide_programs PROFILE [PACKAGE]: puts both programs, or at least that package's, first on the PATH. It builds them,
# unless STYX_TEST_PROGRAMS names a folder that has both, under their own names or those that `cargo test` gives them.
provide_programs() {
  local packages=(styx-server golem-agent)
  if [[ -z ${STYX_TEST_PROGRAMS:-} ]]; then
    [[ -z ${2:-} ]] || packages=("$2")
    build "$1" "${packages[@]}"
    return
  fi
  local name program
  mkdir "$scratch/programs"
  for name in golem styx-server; do
    program=$STYX_TEST_PROGRAMS/e2e-${name#styx-}
    [[ -x $program ]] || program=$STYX_TEST_PROGRAMS/$name
    if [[ ! -x $program ]]; then
      echo "$STYX_TEST_PROGRAMS has no $name." >&2
      return 1
    fi
    ln -s "$program" "$scratch/programs/$name"
  done
  PATH="$scratch/programs:$PATH"
}

# start_styx DIR: serves on a free port with its data in DIR, and points golems at it. Sets styx_pid.
start_styx() {
  styx-server serve --listen 127.0.0.1:0 --data-dir "$1" >"$1.log" 2>&1 &
  styx_pid=$!
  children+=("$styx_pid")
  wait_for "$1.log" grep -q 'listening on' "$1.log"
  BARDO_STYX_URL=$(sed -n 's/^Styx is listening on //p' "$1.log")
  export BARDO_STYX_URL STYX_OWNER_DIR="$scratch/owner"
}
