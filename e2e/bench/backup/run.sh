# shellcheck shell=bash disable=SC2154 # scripts/bench and what it sources set these
# The first backup of a large Grimoire and its restore, against restic on the same home.

megabytes() {
  find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { printf "%.1f MB", sum / 1e6 }'
}

# compare_backups HOME: "indexed", or "unindexed" for one that has never searched.
compare_backups() {
  export GOLEM_HOME=$1 RESTIC_REPOSITORY=$1.restic
  golem init --name "$1" >/dev/null 2>&1
  golem import entries >/dev/null
  [[ $1 != indexed ]] || golem index >/dev/null
  golem export >before
  restic init >/dev/null

  clocked "restic backup, $1" restic backup --quiet "$1" >>figures
  clocked "golem backup, $1" golem backup >>figures
  echo "The $1 home has $(wc -l <before) entries in $(megabytes "$1"). restic keeps $(megabytes "$RESTIC_REPOSITORY")," \
    "and Styx $(golem vault list --json | jq '[.items[] | select(.type == "grimoire_bundle")][0].size / 1e5 | round / 10') MB."

  clocked "restic restore, $1" restic restore latest --target "$1.copy" >>figures
  GOLEM_HOME=$1.copy/$1 golem export | cmp before
  export GOLEM_HOME=$1.restored
  golem init --name "$1-again" >/dev/null 2>&1
  clocked "golem restore, $1" golem restore --golem "$1" >>figures
  golem export | cmp before
  # restic brings the index back whole, where a bundle has only its vectors.
  [[ $1 != indexed ]] || clocked "  then golem index" golem index >>figures
}

bench_backup() {
  local home
  heading "The first backup of a Grimoire, and its restore"
  provide_debian restic
  restic version
  if ! $real_model; then
    echo "The vectors are random ones from a stub, of the default model's size."
    start_node backup/embeddings.js
    export GOLEM_MODEL=stub GOLEM_EMBEDDINGS_URL=$node_url/v1
  fi
  start_styx "$scratch/styx"
  cd "$scratch" || return
  export RESTIC_PASSWORD=for-this-benchmark-alone RESTIC_CACHE_DIR=$scratch/restic-cache
  short_entries "$(sized 100000 300)" >entries
  for home in indexed unindexed; do
    compare_backups "$home"
  done
  awk '/VmHWM/ { printf "The server peaked at %d MB.\n", $2 * 1024 / 1e6 }' "/proc/$styx_pid/status"
  audit --data-dir styx
  echo
  table figures '|seconds|peak MB' '[.name, (.seconds | to(2)), (.peak | round)]'

  for home in indexed unindexed; do
    local backup="of(\"golem backup, $home\")" restore="of(\"golem restore, $home\")"
    target "Backup, $home: times faster than restic" \
      "$(figure figures "of(\"restic backup, $home\").seconds / $backup.seconds")" '>=' 2
    target "Restore, $home: times faster than restic" \
      "$(figure figures "of(\"restic restore, $home\").seconds / $restore.seconds")" '>=' 1
    target "Backup and restore, $home: the golem's peak MB" "$(figure figures "[$backup, $restore | .peak] | max")" '<' 128
  done
}
