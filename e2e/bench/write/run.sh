# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# A paid Vault write, against the official x402 middleware for Express.

bench_write() {
  local figures=$scratch/figures stub_pid stub_url
  heading "A paid write of 1 KiB, on 16 connections"
  install_packages e2e/bench
  # So that no commit waits for what a build has left to be written.
  sync --file-system "$scratch"
  start_node write/stub.js
  stub_pid=$node_pid stub_url=$node_url
  NODE_ENV=production start_node write/express.js "$stub_url"

  export STYX_PAYMENTS=x402 FACILITATOR_URL=$stub_url STYX_RPC_URL=$stub_url/rpc STYX_METRICS_TOKEN=for-this-benchmark-alone
  export BARDO_OWNER_ADDRESS=0x1111111111111111111111111111111111111111
  export STYX_RATE_LIMIT=10000000 STYX_CHAIN_RATE_LIMIT=10000000
  echo "Styx has its defaults but for two rate limits, since one caller sends everything."
  start_styx "$scratch/styx"

  drive write/drive.js "${asked_writes:-$(sized 6000 64)}" "$node_url" "$node_pid" "$BARDO_STYX_URL" "$styx_pid" \
    "$stub_pid" >"$figures"
  audit --data-dir "$scratch/styx"
  echo
  table "$figures" '|a second|p50 ms|p95 ms|peak MB' '[.name, (.rate | round), (.p50, .p95 | to(1)), (.peak | round)]'
  table "$figures" 'CPU for each write, in ms|the server|the stub|the load' '[.name, (.server, .stub, .generator | to(2))]'
  table "$figures" 'Payments to confirm after the last reply|how many|a second*' \
    'select(.unconfirmed) | [.name, .unconfirmed, (.finishedRate | round)]'
  printf '* Counting the time until the last is confirmed.\n\n'

  local express='of("Express, by x402")' paid='of("Styx, by x402")' credit='of("Styx, from credit")'
  target "Paid write: rate over Express's" "$(figure "$figures" "$paid.rate / $express.rate")" '>=' 2
  target "Paid write: peak memory over Express's" "$(figure "$figures" "$paid.peak / $express.peak")" '<=' 0.33333
  target "Write from credit: rate over Express's" "$(figure "$figures" "$credit.rate / $express.rate")" '>=' 6
}
