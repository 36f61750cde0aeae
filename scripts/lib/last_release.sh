# shellcheck shell=bash
# The last release, built from this repository's history, for the upgrade test and the benchmark. It is kept
# outside the checkout, so that it is built once per machine.

last_release=4426ef4
last_release_prefix=${VNPU_TEST_CACHE:-/var/cache/vnpu-runtime-tests}/release-$last_release

# Builds the programs that start a container. A checkout without that history gets none, and says so.
build_last_release() {
  [[ ! -x $last_release_prefix/bin/vnpu-runtime ]] || return 0
  local git=(git -c safe.directory="${checkout:?}" -C "$checkout") work
  if ! "${git[@]}" cat-file -e "$last_release^{commit}" 2>/dev/null; then
    say "the commit $last_release is not in this checkout, so the upgrade test will be skipped"
    return
  fi
  say "building the last release, $last_release, into $last_release_prefix"
  work=$(mktemp -d)
  "${git[@]}" archive "$last_release" | tar -x -C "$work"
  # The other programs need libraries that today's sources do not.
  sed -i -E '/^add_subdirectory\((sim|cli|config)\)/d' "$work/CMakeLists.txt"
  checkout=$work configure_build "$work/build"
  cmake --build "$work/build" --parallel "$(nproc)" >/dev/null
  rm -rf "$last_release_prefix.new"
  mkdir -p "$last_release_prefix.new"
  cp -R "$work"/build/{bin,lib} "$last_release_prefix.new/"
  mv -T "$last_release_prefix.new" "$last_release_prefix"
  rm -rf "$work"
}
