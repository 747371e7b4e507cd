#!/usr/bin/env bash
# Picks the base, fetches what a shallow clone lacks, and runs apigold. Every input arrives in the environment.
set -euo pipefail

apigold=$APIGOLD_HOME/bin/apigold
[ -e "$apigold" ] || apigold=$APIGOLD_HOME/Scripts/apigold

# Prints the commit that a name stands for, fetching it if need be.
resolve() {
  local depth=()
  if git rev-parse --verify --quiet --end-of-options "$1^{commit}"; then return; fi
  if is_shallow; then depth=(--depth=1); fi
  git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} --end-of-options origin "${1#origin/}" &&
    git rev-parse --verify --quiet "FETCH_HEAD^{commit}"
}

is_shallow() {
  [ "$(git rev-parse --is-shallow-repository)" = true ]
}

deepen_until_merge_base() {
  local step
  for step in --deepen=2 --deepen=50 --deepen=1000 --unshallow; do
    if ! is_shallow || git merge-base "$1" HEAD >/dev/null; then return; fi
    git fetch --quiet --no-tags "$step" origin "$1" "$(git rev-parse HEAD)" || true
  done
}

if is_shallow && [[ ${INPUT_AGAINST:-} == *[~^]* ]]; then
  git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"
fi

wanted=${INPUT_AGAINST:-${PULL_REQUEST_BASE:-${MERGE_GROUP_BASE:-}}}
if [ -n "$wanted" ]; then
  # If it cannot be had, apigold says so and fails.
  base=$(resolve "$wanted") || base=$wanted
elif [[ ${PUSH_BEFORE:-} =~ ^0*$ ]] || ! base=$(resolve "$PUSH_BEFORE"); then
  # A new branch, a force push whose old tip is gone, or another kind of event.
  base=$(resolve "origin/$DEFAULT_BRANCH") || base=origin/$DEFAULT_BRANCH
fi
if git rev-parse --verify --quiet --end-of-options "$base^{commit}" >/dev/null; then
  deepen_until_merge_base "$base"
fi

# The event's base can lag behind the branch that GitHub merged the pull request into.
if [ -z "${INPUT_AGAINST:-}" ] && [ -n "${PULL_REQUEST_BASE:-}" ] && [[ ${GITHUB_REF:-} == refs/pull/*/merge ]] &&
  [ "$(git rev-parse HEAD)" = "${GITHUB_SHA:-}" ] && merged_into=$(git rev-parse --verify --quiet "HEAD^1"); then
  base=$merged_into
fi

read -r -d '' -a arguments <<<"${INPUT_ARGS:-}" || true
summary=$(mktemp)
status=0
"$apigold" check ${arguments[@]+"${arguments[@]}"} --against="$base" --no-cache --format github \
  --report "markdown=$summary" || status=$?
if [ ! -s "$summary" ]; then
  echo "## apigold could not check: see the log" >"$summary"
fi
cat "$summary" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
rm -f "$summary"
exit "$status"
