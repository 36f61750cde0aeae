#!/usr/bin/env bats
# The troubleshooting page, against the messages and the checks that the source has today.
load helpers/all

setup() { PAGE=$CHECKOUT/docs/troubleshooting.md; }

# The product's source without comments, with string literals that span lines joined.
product_source() {
  find "$CHECKOUT"/{core,apply,cli,hook,runtime-shim,libvnpu} -name '*pp' -exec grep -hv '^ *//' {} + |
    tr '\n' ' ' | sed 's/" \+"//g'
}

# The fixed parts of the headings that quote our own messages. Those come before the engines' errors.
our_quoted_texts() {
  # shellcheck disable=SC2016
  sed -n '/^## Errors of the container engines/q; s/^### `\(.*\)`$/\1/p' "$PAGE" |
    sed 's/\.\.\./\n/g' | sed 's/^[ :]*//; s/ *$//; /^.\?$/d'
}

@test "each of our error texts that heads an entry is still in the source" {
  product_source >"$BATS_TEST_TMPDIR/source"
  mapfile -t texts < <(our_quoted_texts)
  ((${#texts[@]} >= 30))
  for text in "${texts[@]}"; do
    grep -qF -- "$text" "$BATS_TEST_TMPDIR/source" || fail "no message says: $text"
  done
}

@test "the page lists exactly the checks that the doctor has" {
  local name='[a-z]+\.[a-z]+(-[a-z]+)*' in_source on_page
  # Raw strings hold advice, which quotes configuration keys that look like the names of checks.
  in_source=$(grep -rhE --include='*pp' --exclude-dir=exercise "$name" "$CHECKOUT/cli/doctor" | sed 's/R"(.*)"//' |
    grep -oE "\"$name\"" | tr -d '"' | grep -v '\.so$' | sort -u)
  on_page=$(sed -n "/^## The doctor's checks/,\$ s/^| \(\`[^|]*\)|.*/\1/p" "$PAGE" | grep -oE "$name" | sort)
  assert_contains "$in_source" nodes.missing container.refused
  assert_equal "$on_page" "$in_source"
}
