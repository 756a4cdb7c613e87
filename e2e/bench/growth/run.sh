# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# The same work at a usual size and at ten times that: a server on PostgreSQL, and then a golem.

# Of work whose job stays the same, and of work whose job is ten times as large.
readonly fixed_bound=2 growing_bound=12

# ratios FILE: pairs each name's two lines, the usual size's first.
ratios() {
  jq -sc --argjson fixed $fixed_bound --argjson growing $growing_bound '
    .[:length / 2] as $usual | .[length / 2:] as $large | [$usual, $large] | transpose[] | . as [$usual, $large] |
    {name: $usual.name, grows: $usual.grows, $usual, $large, bound: (if $usual.grows then $growing else $fixed end),
     time: (if $usual.ms then $large.ms / $usual.ms else null end),
     memory: (if $usual.peak then $large.peak / $usual.peak else null end)} |
    .flag = (if ([.time, .memory] | max) > .bound then "over \(.bound)x" else null end)' "$1"
}

# judge_growth WHO RATIOS
judge_growth() {
  target "Growth: $1's fixed jobs that grow over ${fixed_bound}x" \
    "$(figure "$2" 'map(select(.flag and (.grows | not))) | length')" '<=' 0
  target "Growth: $1's growing jobs that grow over ${growing_bound}x" \
    "$(figure "$2" 'map(select(.flag and .grows)) | length')" '<=' 0
}

# median NAME GROWS: of the lines that clocked printed.
median() {
  jq -sc --arg name "$1" --argjson grows "$2" \
    '{$name, $grows, ms: (map(.seconds * 1000) | sort | .[length / 2 | floor]), peak: (map(.peak) | max)}'
}

# time_golem ENTRIES: prints a line of JSON for each command.
time_golem() {
  local round query name
  export GOLEM_HOME=golem-$1 STYX_OWNER_DIR=$scratch/owner-$1
  golem init --name "$GOLEM_HOME" >/dev/null 2>&1
  head -n "$1" entries >some
  clocked import golem import some | median import true
  clocked index golem index | median index true
  clocked backup golem backup | median 'the first backup' true
  clocked sync golem sync | median 'the first sync' true
  for round in {1..5}; do
    query=$(sed -n "${round}p" "$scifact/queries-test.jsonl" | jq -r .query)
    clocked remember golem remember "Pool $round is thin at night." >&3
    clocked recall golem recall "$query" >&3
    clocked status golem status >&3
    clocked 'sync of one entry, with its delta' golem sync >&3
  done 3>rounds
  golem vault list --json | jq -e 'any(.items[]; .type | endswith("delta"))' >/dev/null
  for name in remember recall status 'sync of one entry, with its delta'; do
    jq --arg name "$name" 'select(.name == $name)' rounds | median "$name" false
  done
}

bench_growth() {
  local usual
  heading "A server on PostgreSQL, at a usual size and at ten times that"
  install_packages e2e/bench
  export STYX_MODEL=none GOLEM_MODEL=none
  usual=$(sized 10000 250)
  short_entries $((usual * 10)) >"$scratch/entries"
  # A wait for the disk is the same at both sizes, and would hide what is not.
  start_postgres -c fsync=off -c max_wal_size=4GB -c shared_preload_libraries=auto_explain \
    -c auto_explain.log_format=json -c auto_explain.log_analyze=on -c auto_explain.log_buffers=on \
    -c auto_explain.log_timing=off -c auto_explain.log_parameter_max_length=0
  DATABASE_URL=$STYX_TEST_POSTGRES_URL drive growth/drive.js "$usual" "$(sized 30 3)" "$(free_ports 1)" "$scratch" \
    "$scifact/queries-test.jsonl" >"$scratch/lines"
  cd "$scratch" || return
  echo "audit finds no fault at either size."
  echo
  jq -c 'select(.count)' lines >counts
  table <(ratios counts) '|usual|ten times' '[.name, .usual.count, .large.count]'
  ratios <(jq -c 'select(.ms or .peak)' lines) >server
  table server 'Fixed jobs, at the median|usual ms|ten times|ratio|usual rows|ten times|' \
    'select(.grows | not) | [.name, (.usual.ms, .large.ms, .time | to(1)), .usual.rows, .large.rows, .flag]'
  local heads='usual ms|ten times|ratio|usual MB|ten times|ratio|'
  local cells='[.name, (.usual.ms, .large.ms | values |= round), (.time | values |= to(1)),
    (.usual.peak, .large.peak | values |= round), (.memory | values |= to(1)), .flag]'
  table server "Growing jobs|$heads" "select(.grows) | $cells"
  echo "The statements that read the most rows in one call at ten times, and all that scan a large table:"
  echo
  jq -r 'select(.statement) | "\(.rows) rows and \(.blocks) blocks, in \(.during | join("; "))",
    "  \(.statement[:240])", "  \(.scans | join(", "))", ""' lines
  judge_growth "the server" server
  target "Growth: statements that scan a large table" "$(figure lines 'map(select(.scansLarge)) | length')" '<=' 0

  heading "A golem with $usual entries, and with $(wc -l <entries)"
  start_styx "$scratch/golems"
  time_golem "$usual" >lines
  time_golem $((usual * 10)) >>lines
  ratios lines >golem
  table golem "Fixed jobs, at the median|$heads" "select(.grows | not) | $cells"
  table golem "Growing jobs|$heads" "select(.grows) | $cells"
  judge_growth "the golem" golem
}
