# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# Import and recall, against mem0.

# Sets mem0 to a Python that has it. PyPI's PyTorch brings gigabytes of CUDA, and spaCy's model is not there at all.
provide_mem0() {
  local prefix="$cache/mem0" requirements=e2e/bench/recall/requirements.txt stamp
  local packages=(python=3.13 pip pytorch-cpu=2.14.1 spacy=3.8.11 spacy-model-en_core_web_sm=3.8.0)
  mem0=$prefix/bin/python
  stamp=$(cksum <"$requirements")${packages[*]}
  [[ $stamp != "$(cat "$prefix/.installed" 2>/dev/null)" ]] || return 0
  echo "Installing mem0 from PyPI, and PyTorch from conda-forge, into $prefix" >&2
  rm -rf "$prefix"
  (umask 022 && micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2 &&
    "$mem0" -m pip install -q --disable-pip-version-check --root-user-action ignore -r "$requirements" >&2)
  echo "$stamp" >"$prefix/.installed"
}

bench_recall() {
  local figures=$scratch/figures sizes size side options=()
  heading "Import and recall, embedding included"
  provide_mem0
  read -r -a sizes < <(sized "600 5000" "20 40")
  ! $abstracts || options+=(--abstracts)
  ! $plain_mem0 || options+=(--plain-mem0)

  export STYX_OWNER_DIR=$scratch/owner MEM0_DIR=$scratch/mem0
  export MEM0_TELEMETRY=False HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_PROGRESS_BARS=1
  # Downloads the model, if need be.
  GOLEM_HOME=$scratch/first BARDO_STYX_ENABLED=false golem init >/dev/null 2>&1
  GOLEM_HOME=$scratch/first golem index >/dev/null
  for size in "${sizes[@]}"; do
    for side in mem0 Styx; do
      "$mem0" -B e2e/bench/recall/measure.py "$side" "$size" "$scifact" "$scratch/$side-$size" \
        --queries "$(sized 300 8)" "${options[@]}" >>"$figures"
    done
  done
  table "$figures" '|import s|p50 ms|p95 ms|nDCG@10|recall@10' '[.name, (.import_s, .p50, .p95 | to(2)), (.ndcg, .recall | to(3))]'

  for size in "${sizes[@]}"; do
    local ours="of(\"Styx, $size entries\")" theirs="of(\"mem0, $size entries\")"
    target "Recall among $size: times faster than mem0, at p50" "$(figure "$figures" "$theirs.p50 / $ours.p50")" '>=' 10
    target "Recall among $size: nDCG@10 less mem0's" "$(figure "$figures" "$ours.ndcg - $theirs.ndcg")" '>=' 0
    target "Recall among $size: recall@10 less mem0's" "$(figure "$figures" "$ours.recall - $theirs.recall")" '>=' 0
    target "Import of $size: times faster than mem0" "$(figure "$figures" "$theirs.import_s / $ours.import_s")" '>=' 4
  done
}
