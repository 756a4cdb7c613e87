# shellcheck shell=bash disable=SC2154 # scripts/bench and common.sh set these
# What the parts of scripts/bench share: sizes, Node programs, and the report.

readonly targets=$scratch/targets
: >"$targets"
# PostgreSQL's user must be able to reach a part's folder.
chmod a+x "$scratch"

# sized FULL SMOKE
sized() {
  if $smoke; then echo "$2"; else echo "$1"; fi
}

# drive PROGRAM ARGUMENT…: runs a program of e2e/bench that uses the TypeScript client's source.
drive() {
  install_packages portal
  TSX_DISABLE_CACHE=1 node --import ./e2e/bench/node_modules/tsx/dist/loader.mjs "e2e/bench/$1" "${@:2}"
}

# start_node PROGRAM ARGUMENT…: starts a server of e2e/bench. Sets node_pid and node_url.
start_node() {
  local log="$scratch/${1//\//-}.log"
  node "e2e/bench/$1" "${@:2}" >"$log" 2>&1 &
  node_pid=$!
  children+=("$node_pid")
  wait_for "$log" grep -q '^listening on' "$log"
  # shellcheck disable=SC2034 # for the caller
  node_url=$(sed -n 's/^listening on //p' "$log")
}

# short_entries COUNT: the corpus's own words in runs of eleven, of which it has just over 100,000.
short_entries() {
  gzip -dc "$scifact/corpus.jsonl.gz" | jq -r .content | tr -s '[:space:]' '\n' |
    paste -d' ' - - - - - - - - - - - | sed -n "1,$1p" | jq -Rc '{content: .}'
}

# audit ARGUMENT…: fails, showing why, unless the server's books, chain and blobs agree.
audit() {
  styx-server audit "$@" >"$scratch/audit" 2>&1 || { cat "$scratch/audit" >&2 && return 1; }
  echo "audit finds no fault."
}

# clocked NAME COMMAND…: prints the command's time and peak memory as a line of JSON.
clocked() {
  local began
  # So that it does not wait for what an earlier command left to be written.
  sync --file-system .
  began=$EPOCHREALTIME
  env time -o usage -f %M "${@:2}" >out
  jq -nc --arg name "$1" "{\$name, seconds: ($EPOCHREALTIME - $began), peak: ($(<usage) * 1024 / 1e6)}"
}

heading() {
  printf '\n== %s\n\n' "$1"
}

# table FILE HEADS CELLS: a row for each line of JSON in FILE. HEADS has a | between columns, and CELLS is a jq array.
table() {
  {
    echo "$2"
    jq -r "def to(places): pow(10; places) as \$unit | . * \$unit | round / \$unit; $3"' | map(. // "" | tostring) | join("|")' "$1"
  } | awk -F'|' '{ printf "%-44s", $1; for (at = 2; at <= NF; at++) printf " %11s", $at; print "" }'
  echo
}

# target WHAT FIGURE COMPARISON BOUND: judges a figure, now and in the summary. COMPARISON is >=, <= or <.
target() {
  local verdict
  verdict=$(jq -rn "if ($2 | isnan | not) and $2 $3 $4 then \"met\" else \"MISSED\" end")
  printf '%-68s %8.3f  %2s %-6.4g %s\n' "$1" "$2" "$3" "$4" "${verdict:?no figure for $1}" | tee -a "$targets"
}

# figure FILE EXPRESSION: evaluates jq, in which of("NAME") is the line of FILE with that name.
figure() {
  jq -es "def of(\$name): first(.[] | select(.name == \$name)); $2" "$1"
}
