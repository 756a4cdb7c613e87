# shellcheck shell=bash
# Sourced by the benchmarks of recall: timing a command, and judging its answers.

# timed WORK ARGUMENTS…: runs golem, and leaves what it printed in the file "out".
timed() {
  local seconds peak
  env time -o usage -f '%e %M' golem "${@:2}" >out
  read -r seconds peak <usage
  printf '%-52s %8s s %5d MB\n' "$1" "$seconds" $((peak * 1024 / 1000000))
}

# judge QUERIES: the mean nDCG@10 and recall@10 of the answers in "out".
judge() {
  jq -rn --slurpfile queries "$1" --slurpfile answers out '
    def gain(places): [places | 1 / (. + 2 | log2)] | add // 0;
    def mean: add / length * 1000 | round / 1000;
    [[$queries, $answers] | transpose[] | (.[0].relevant | unique) as $relevant
      | [.[1].hits | to_entries[] | select(.value.metadata.doc_id | IN($relevant[])) | .key] as $places
      | [gain($places[]) / gain(range([10, ($relevant | length)] | min)), ($places | length) / ($relevant | length)]]
    | "  nDCG@10 \(map(.[0]) | mean), recall@10 \(map(.[1]) | mean), over \(length) queries"'
}
