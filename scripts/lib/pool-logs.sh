# shellcheck shell=bash
# Sourced by the demo: the logs of a made-up Uniswap V2 pair, whose tokens have three decimals.

readonly PAIR=0x000000000000000000000000000000000000d3a0
readonly SYNC=0x1c411e9a96e071241c2f21f7726b17ae89e3cab4c78be50e062b03a9fffbbad1
readonly SWAP=0xd78ad95fa46c994b6551d0da85fc275fe613ce37657fb8d5e3d130840159d822

# pair_log TOPICS WORD…
pair_log() {
  local data
  printf -v data '%064x' "${@:2}"
  printf '{"address":"%s","blockNumber":%d,"blockTimestamp":%d,"transactionHash":"0x%064x","logIndex":%d,"topics":[%s],"data":"0x%s"}\n' \
    "$PAIR" "$block" $((opened + block * 60)) "$swaps" $((logs++)) "$1" "$data"
}

# pair_swap TRADER SIDE AMOUNT: sets `got`.
pair_swap() {
  local side=$2 paid=$3 net=$(($3 * 997 / 1000)) words=(0 0 0 0) topics
  got=$((net * reserves[1 - side] / (reserves[side] + net)))
  ((words[side] = paid, words[3 - side] = got, reserves[side] += paid, reserves[1 - side] -= got, ++swaps))
  pair_log "\"$SYNC\"" "${reserves[@]}"
  printf -v topics '"%s","0x%064x","0x%064x"' "$SWAP" "$1" "$1"
  pair_log "$topics" "${words[@]}"
}

# The last four hours of trading, and one sandwich. They end now, since recall discounts an old warning.
pool_logs() {
  local block got logs=0 swaps=0 reserves=(2000000000 2000000000) opened=$(($(date +%s) - 240 * 60))
  RANDOM=7
  for block in {1..240}; do
    if ((block == 100)); then
      pair_swap $((0xbad)) 1 20000000
      local bought=$got
      pair_swap $((0xa11ce)) 1 30000000
      pair_swap $((0xbad)) 0 "$bought"
    fi
    pair_swap $((4096 + RANDOM)) $((RANDOM % 2)) $((1000 + RANDOM * 30))
  done
}
