#!/usr/bin/env bats
# The runner of the guides notices when a guide and the product differ.

load helpers/all

setup_file() { lab_up; }

run_block() { # comment line...
  printf '%s\n' "$1" '```console' "${@:2}" '```' >"$BATS_TEST_TMPDIR/guide.md"
  run run_guide "$BATS_TEST_TMPDIR/guide.md"
}

@test "commands may span lines, share files and exported variables, and print more than the guide shows" {
  # shellcheck disable=SC1003 # The backslash ends a line of the guide.
  run_block '' '$ cat >list <<EOF' '$ one' 'two   (2)' 'three' EOF '$ export FILE=list' '$ sudo cat \' '  $FILE' 'two (2)' 'th...'
  assert_success
}

@test "other output, another order and another status each fail" {
  run_block '' '$ echo one' two
  assert_failure_with '$ echo one' 'the guide shows'
  run_block '' '$ seq 2' 2 1
  assert_failure
  run_block '' '$ seq 1' 1 1
  assert_failure
  run_block '' '$ false' '$ true'
  assert_failure_with 'status 1'
  run_block '<!-- test: fails -->' '$ true'
  assert_failure_with 'status 0'
}

@test "a block can be retried or skipped, but a guide must run something" {
  run_block '<!-- test: retry -->' '$ echo >>tries; wc -l <tries' 3
  assert_success
  run_block '<!-- test: skip -->' '$ true'
  assert_failure_with 'no command to run'
}
