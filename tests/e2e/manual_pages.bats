#!/usr/bin/env bats
# The manual's links, and its Chinese pages against the English ones.
load helpers/all

setup() {
  require python:markdown_it
  cd "$CHECKOUT" || return
}

check_pages() { /usr/bin/python3 "$CHECKOUT/tests/e2e/helpers/manual_pages.py" "$@"; }

@test "every relative link and anchor resolves" {
  mapfile -t pages < <(find docs tests -name '*.md')
  check_pages links ./*.md "${pages[@]}"
}

@test "the README links to every English page" {
  for page in docs/*.md docs/guides/*.md; do
    grep -qF "($page)" README.md || fail "README.md has no link to $page"
  done
}

@test "the Chinese pages have the commands, output and code of the English ones" {
  check_pages translation README.md README.zh-CN.md
  for page in docs/guides/*.md docs/troubleshooting.md; do
    check_pages translation "$page" "docs/zh-CN/${page#docs/}"
  done
}

# shellcheck disable=SC2016 # The backticks are Markdown.
@test "the checks notice a missing file, a missing heading and a changed command" {
  cd "$BATS_TEST_TMPDIR"
  printf '%s\n' '# A `b`: c' '[1](#a-b-c) [2](gone.md) [3](en.md#d) `--one`' '' '    ls -a  # all' >en.md
  run -1 check_pages links en.md
  assert_output $'en.md: no such file: gone.md\nen.md: no such heading: en.md#d'

  sed 's/# all/# 全部/' en.md >zh.md
  check_pages translation en.md zh.md
  sed -i 's/ls -a/ls -l/; s/--one/--two/' zh.md
  run -1 check_pages translation en.md zh.md
  assert_output_has '+ls -l' '+--two'
}
