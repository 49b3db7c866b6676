# shellcheck shell=bash
# Counts results, one a line in the file $SLUICE_TALLY. A script shares that file with the scripts that it calls, and
# only the outermost one prints the total.

if [[ -z ${SLUICE_TALLY:-} ]]; then
  SLUICE_TALLY=$(mktemp)
  export SLUICE_TALLY
  trap print_tally EXIT
fi

# record passed|failed NAME
record() {
  echo "$1 $2" >> "$SLUICE_TALLY"
}

count_of() {
  grep -c "^$1 " "$SLUICE_TALLY" || true
}

# check NAME COMMAND...: the command is one result.
check() {
  local name=$1
  shift
  echo "== $name"
  if "$@"; then record passed "$name"; else record failed "$name"; fi
}

# check_each NAME SED_SCRIPT COMMAND...: the script turns the command's output into "passed X" and "failed X" lines.
# A command that fails without naming a failure, or names no result at all, is one failure.
check_each() {
  local name=$1 script=$2 log results status=0
  shift 2
  echo "== $name"
  log=$(mktemp)
  "$@" 2>&1 | tee "$log" || status=$?
  results=$(sed -nE "$script" "$log" | sort -u)
  rm -f "$log"
  [[ -z $results ]] || echo "$results" >> "$SLUICE_TALLY"
  if [[ -z $results ]] || { ((status)) && ! grep -q '^failed ' <<< "$results"; }; then record failed "$name"; fi
}

print_tally() {
  local status=$? failed
  ((status == 0)) || record failed "$0 stopped early"
  failed=$(count_of failed)
  echo
  grep '^failed ' "$SLUICE_TALLY" || true
  echo "$(count_of passed) passed, $failed failed"
  rm -f "$SLUICE_TALLY"
  exit $((failed > 0))
}
