# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# Many golems on two servers, over PostgreSQL, Valkey and SeaweedFS.

# Sets REDIS_URL.
start_valkey() {
  local log="$scratch/valkey.log" port
  provide valkey-server
  port=$(free_ports 1)
  valkey-server --bind 127.0.0.1 --port "$port" --save '' --dir "$scratch" >"$log" 2>&1 &
  children+=($!)
  wait_for "$log" grep -q 'Ready to accept' "$log"
  export REDIS_URL="redis://127.0.0.1:$port"
}

bench_scale() {
  local figures=$scratch/figures golems seconds name servers=() work p95 budget
  golems=${asked_golems:-$(sized 1000 10)} seconds=${asked_seconds:-$(sized 600 20)}
  heading "$golems golems on two servers, for $seconds seconds"
  install_packages e2e/bench
  # Each golem holds a connection open.
  ulimit -n "$(ulimit -Hn)"
  # shellcheck disable=SC2119 # Its arguments are for PostgreSQL.
  start_postgres
  start_s3
  start_valkey
  export DATABASE_URL=$STYX_TEST_POSTGRES_URL AWS_ENDPOINT_URL_S3=$STYX_TEST_S3_URL STORAGE_BUCKET=bench
  export AWS_ACCESS_KEY_ID=styx-test AWS_SECRET_ACCESS_KEY=styx-test STYX_METRICS_TOKEN=for-this-benchmark-alone
  STYX_MASTER_KEY=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
  export STYX_MASTER_KEY STYX_ANONYMOUS_RATE_LIMIT=1000000
  echo "The servers have their defaults but for the rate of sign-ins, which all come from one address."
  for name in first second; do
    start_styx "$scratch/$name"
    servers+=("$BARDO_STYX_URL" "$styx_pid")
  done

  short_entries $((golems * 25)) >"$scratch/entries"
  # A golem acts every 20 seconds, on average.
  drive scale/drive.js "$golems" "$seconds" "$(sized 20 1)" "$scratch/entries" "$scifact/queries-test.jsonl" \
    "${servers[@]}" >"$figures"
  jq -r 'select(.name == "whole") | def pair: map(round) | join(" and ");
    "The servers used \(.cores | map(. * 100) | pair)% of a core, and peaked at \(.peaks | pair) MB.",
    "At p95 a request began \(.lateness | round) ms late. \(.lateJobs) jobs are late, and \(.jobsGivenUp) were given up."' "$figures"
  audit --data-dir "$scratch/first"
  echo
  table "$figures" '|how many|p50 ms|p95 ms|p99 ms' 'select(.p50) | [.name, .count, (.p50, .p95, .p99 | to(1))]'

  # Work that never succeeded has no time, and misses its budget.
  while IFS='|' read -r work p95 budget; do
    target "Scale: $work, p95 in ms" "$p95" '<=' "$budget"
  done < <(jq -r 'select(.budget) | "\(.name)|\(.p95 // "nan")|\(.budget)"' "$figures")
  target "Scale: errors" "$(figure "$figures" 'of("whole").errors')" '<=' 0
}
