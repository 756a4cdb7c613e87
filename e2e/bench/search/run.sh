# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# The index's search, against a plain scan of the same vectors.

bench_search() {
  local figures=$scratch/figures scan=${STYX_TEST_PROGRAMS:-}/scan
  heading "Search of 100,000 entries, embedding aside"
  provide_model
  if [[ -z ${STYX_TEST_PROGRAMS:-} ]]; then
    # With the golem, so that the dependencies have the features that they were built with.
    cargo build --locked --release --package golem-agent --package shared-search --example scan
    scan=$(target_folder)/release/examples/scan
  fi
  zcat "$scifact/corpus.jsonl.gz" | sed -n "1,$(sized '$' 20)p" >"$scratch/corpus"
  "$scan" "$STYX_TEST_MODEL" "$scratch/corpus" "$scifact/queries-test.jsonl" \
    "$cache/vectors-$(cksum <"$scratch/corpus" | cut -d' ' -f1)" >"$figures"
  table "$figures" '|entries|p50 ms|% of the exact top ten' '[.name, .entries, (.p50, .exact | to(2))]'
  target "Search: share of a plain scan's time" "$(figure "$figures" 'of("Styx").p50 / of("f32 scan").p50')" '<=' 0.5
  target "Search: % of the exact top ten" "$(figure "$figures" 'of("Styx").exact')" '>=' 99
}
