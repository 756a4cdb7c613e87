# shellcheck shell=bash disable=SC2154 # common.sh sets scratch
# Sourced after common.sh: installs what tests need, and runs PostgreSQL, SeaweedFS and a stand-in
# for Qdrant on loopback.

# PostgreSQL will not run as root, and the user that it runs as instead cannot enter root's home.
if ((EUID == 0)); then
  cache=${STYX_CACHE:-/var/cache/styx}
  unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
else
  cache=${STYX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/styx}
  unprivileged=(env)
fi

# provide PACKAGE: puts the package's programs on the PATH, installing it first if need be.
provide() {
  local version
  case $1 in
    docker-compose) version=5 ;;
    go-yq) version=4 ;;
    postgresql) version=18 ;;
    seaweedfs) version=4 ;;
    shellcheck) version=0.11 ;;
    valkey-server) version=9 ;;
  esac
  local prefix="$cache/$1-$version" installer
  if [[ ! -e $prefix/.installed ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
      echo "Cannot install $1: none of micromamba, mamba and conda is on the PATH." >&2
      return 1
    fi
    echo "Installing $1 $version from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    (umask 022 && "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge "$1=$version" >&2) || return
    touch "$prefix/.installed"
  fi
  PATH="$prefix/bin:$PATH"
}

# provide_python NAME REQUIREMENTS: sets venv to the Python environment of that name, with the packages in that file.
provide_python() {
  local stamp
  venv="$cache/$1"
  stamp=$(cksum <"$2") || return
  if [[ $stamp != "$(cat "$venv/.installed" 2>/dev/null)" || ! -x $venv/bin/python ]]; then
    echo "Installing $2 from PyPI into $venv" >&2
    (umask 022 && python3 -m venv --clear "$venv" >&2 &&
      "$venv/bin/pip" install -q --disable-pip-version-check -r "$2" >&2) || return
    echo "$stamp" >"$venv/.installed"
  fi
}

# free_ports N: that many loopback ports that nothing listens on.
free_ports() {
  node -e '
    const listen = () => new Promise((ready) => {
      const server = require("net").createServer().listen(0, "127.0.0.1", () => ready(server.address().port));
    });
    Promise.all(Array.from({ length: process.argv[1] }, listen)).then((ports) => {
      console.log(ports.join(" "));
      process.exit();
    });' "$1"
}

# start_postgres [OPTION…]: sets STYX_TEST_POSTGRES_URL.
start_postgres() {
  provide postgresql || return
  local data="$scratch/postgres" log="$scratch/postgres.log" port
  port=$(free_ports 1) || return
  mkdir "$data"
  if ((EUID == 0)); then
    chmod a+x "$scratch"
    chown nobody "$data"
  fi
  (cd / && "${unprivileged[@]}" initdb -D "$data" -U styx -A trust -E UTF8 --no-locale --no-sync >"$log") || return
  (cd / && exec "${unprivileged[@]}" postgres -D "$data" -h 127.0.0.1 -p "$port" -k '' -N 300 "$@") >"$log" 2>&1 &
  children+=($!)
  wait_for "$log" pg_isready -h 127.0.0.1 -p "$port" -U styx -d postgres || return
  export STYX_TEST_POSTGRES_URL="postgres://styx@127.0.0.1:$port/postgres"
}

# Sets STYX_TEST_S3_URL. The access key and the secret are both "styx-test".
start_s3() {
  provide seaweedfs || return
  local data="$scratch/seaweedfs" log="$scratch/seaweedfs.log" ports
  read -r -a ports < <(free_ports 8) || return
  mkdir "$data"
  echo '{"identities": [{"name": "test", "actions": ["Admin"],
    "credentials": [{"accessKey": "styx-test", "secretKey": "styx-test"}]}]}' >"$data/s3.json"
  # Each test has a bucket, and each bucket its own volumes: one at a time is plenty.
  WEED_MASTER_VOLUME_GROWTH_COPY_1=1 weed -logtostderr server -dir="$data" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=64 \
    -master.port="${ports[0]}" -master.port.grpc="${ports[1]}" \
    -volume.port="${ports[2]}" -volume.port.grpc="${ports[3]}" -volume.max=1000 -volume.preStopSeconds=0 \
    -filer.port="${ports[4]}" -filer.port.grpc="${ports[5]}" \
    -s3 -s3.port="${ports[6]}" -s3.port.grpc="${ports[7]}" -s3.port.iceberg=0 -s3.config="$data/s3.json" \
    -filer.localSocket="$data/filer.sock" -s3.localSocket="$data/s3.sock" >"$log" 2>&1 &
  children+=($!)
  # No option moves these.
  litter+=("/tmp/seaweedfs-filer-grpc-${ports[5]}.sock" "/tmp/seaweedfs-s3-grpc-${ports[7]}.sock")
  local url="http://127.0.0.1:${ports[6]}"
  wait_for "$log" node -e 'fetch(process.argv[1]).then((reply) => process.exit(reply.ok ? 0 : 1))' "$url/healthz" || return
  export STYX_TEST_S3_URL=$url
}

# Sets STYX_TEST_QDRANT_URL to a stand-in's address, unless it already names a real server's gRPC port.
start_qdrant() {
  [[ -z ${STYX_TEST_QDRANT_URL:-} ]] || return 0
  provide_python python e2e/qdrant/requirements.txt || return
  local log="$scratch/qdrant.log" port
  port=$(free_ports 1) || return
  "$venv/bin/python" e2e/qdrant/stand_in.py "$port" >"$log" 2>&1 &
  children+=($!)
  wait_for "$log" grep -q 'listening on' "$log" || return
  export STYX_TEST_QDRANT_URL="http://127.0.0.1:$port"
}

# install_packages FOLDER: installs the npm packages of its lock file, unless they are there.
install_packages() {
  local stamp
  stamp=$(cksum <"$1/package-lock.json")
  if [[ $stamp != "$(cat "$1/node_modules/.installed" 2>/dev/null)" ]]; then
    (cd "$1" && npm ci --no-audit --no-fund >&2) || return
    echo "$stamp" >"$1/node_modules/.installed"
  fi
}

# provide_debian PROGRAM [PACKAGE…]: as root on Debian, installs that package and those others, unless the program is there.
provide_debian() {
  ! command -v "$1" >/dev/null || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "Install $1." >&2
    return 1
  fi
  echo "Installing $* with apt-get" >&2
  apt-get update -qq >&2 || return
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Sets STYX_TEST_CHROMIUM, unless it is set.
provide_chromium() {
  [[ -z ${STYX_TEST_CHROMIUM:-} ]] || return 0
  if ! STYX_TEST_CHROMIUM=$(command -v chromium || command -v chromium-browser || command -v google-chrome); then
    provide_debian chromium fonts-liberation || return
    STYX_TEST_CHROMIUM=$(command -v chromium) || return
  fi
  export STYX_TEST_CHROMIUM
}

# Installs and builds the local chain, unless nothing in it has changed since.
build_chain() {
  install_packages e2e/chain || return
  if [[ ! -e e2e/chain/dist/.built || -n $(find e2e/chain -name node_modules -prune -o -name dist -prune \
    -o -type f -newer e2e/chain/dist/.built -print) ]]; then
    (cd e2e/chain && npm run --silent build >&2) || return
    touch e2e/chain/dist/.built
  fi
}

# download_model OWNER/NAME FILE…: puts those files of the model in $cache/NAME, unless they are there.
download_model() {
  local name=${1#*/} url="${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main" file
  local folder="$cache/$name"
  # PostgreSQL's user must be able to enter the cache.
  (umask 022 && mkdir -p "$folder") || return
  for file in "${@:2}"; do
    [[ -e $folder/$file ]] && continue
    echo "Downloading $file of $name into $folder" >&2
    curl -fsSL --retry 3 --create-dirs -o "$folder/$file.part" "$url/$file" || return
    mv "$folder/$file.part" "$folder/$file" || return
  done
}

# Sets STYX_TEST_MODEL to a folder with the default embedding model. The tests check its checksums.
provide_model() {
  download_model Xenova/all-MiniLM-L6-v2 onnx/model_quantized.onnx tokenizer.json || return
  export STYX_TEST_MODEL="$cache/all-MiniLM-L6-v2"
}

# Sets STYX_TEST_RERANKER to a folder with a cross-encoder.
provide_reranker() {
  download_model cross-encoder/ms-marco-MiniLM-L6-v2 config.json tokenizer.json model.safetensors || return
  export STYX_TEST_RERANKER="$cache/ms-marco-MiniLM-L6-v2"
}
