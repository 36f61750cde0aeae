#!/bin/bash
# Runs clang-format, shellcheck and clang-tidy.
#
#   scripts/lint.sh                    on everything
#   scripts/lint.sh PATH|TARGET...     on those files and folders, or clang-tidy on those CMake targets
#   scripts/lint.sh --quick [PATH...]  without clang-tidy
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"
. "$checkout/scripts/lib/install.sh"

build=$checkout/build-lint
paths=() targets=() quick=false

# Tracked and new files. The checkout may belong to another user than the one sudo made us.
list_files() {
  local file
  git -c safe.directory="$checkout" ls-files --cached --others --exclude-standard -- "${paths[@]}" |
    while read -r file; do
      if [[ -f $file ]]; then echo "$file"; fi
    done
}

shell_files() {
  local file first
  list_files | while read -r file; do
    first=
    if [[ ${file##*/} != *.* ]]; then read -r first <"$file" || true; fi
    if [[ $file =~ \.(sh|bash|bats)$ || $first =~ ^#!.*[/\ ](ba)?sh ]]; then echo "$file"; fi
  done
}

check_format() { list_files | sed -n '/\.[ch]pp$/p' | xargs -r -d '\n' clang-format --dry-run --Werror; }

check_shell() {
  shell_files | xargs -r -d '\n' -n 16 -P "$(nproc)" shellcheck --external-sources --source-path=SCRIPTDIR
}

is_wanted() { # translation-unit object-file
  local name
  ((${#paths[@]} + ${#targets[@]})) || return 0
  for name in "${targets[@]}"; do [[ $2 != *"/$name.dir/"* ]] || return 0; done
  for name in "${paths[@]}"; do
    if [[ $1 == "$checkout/$name"* ]] || grep -qF "\"$checkout/${name%.hpp}" "$1"; then return 0; fi
  done
  return 1
}

# Largest first, so that no core is left with a long one at the end.
translation_units() {
  local unit object
  jq -r '.[] | [.file, (.command | capture(" -o (?<object>[^ ]+)").object)] | @tsv' "$build/compile_commands.json" |
    while IFS=$'\t' read -r unit object; do
      if is_wanted "$unit" "$object"; then echo "$(grep -c '^#include' "$unit") $unit"; fi
    done | sort -u | sort -rns | cut -d' ' -f2-
}

# Some sources are built into several targets, as for each sanitizer. Reading them once is enough.
without_repeats() {
  local unit sources
  local -A seen
  while read -r unit; do
    sources=$unit
    if [[ $unit == */Unity/* ]]; then sources=$(grep '^#include' "$unit"); fi
    [[ -n ${seen[$sources]:-} ]] || echo "$unit"
    seen[$sources]=1
  done
}

# Most of clang-tidy's time goes into library headers, so it reads each target's sources as one unit.
# The sources are then headers to it, and the filter has to name them.
check_tidy() {
  local units filter='\.[ch]pp$'
  configure_build "$build" -DVNPU_BUILD_TESTS=ON -DVNPU_DEVICE_PLUGIN=ON -DVNPU_SELF_CONTAINED=OFF \
    -DCMAKE_CXX_COMPILER_LAUNCHER=
  if ((${#paths[@]} && ${#targets[@]} == 0)); then filter=$(IFS='|' && echo "/(${paths[*]})"); fi
  mapfile -t units < <(translation_units | without_repeats)
  if ((${#units[@]} == 0)); then
    ((${#targets[@]} == 0)) || die "no such file, folder or CMake target: ${targets[*]}"
    return 0
  fi
  printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build" \
    --header-filter="$filter" --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2)
}

for argument; do
  case $argument in
  --quick) quick=true ;;
  -h | --help) usage 0 ;;
  -*) usage 2 >&2 ;;
  *)
    if [[ -e $argument ]]; then
      paths+=("$(realpath --relative-to="$checkout" "$argument")")
    else
      targets+=("$argument")
    fi
    ;;
  esac
done
if [[ " ${paths[*]} " == *" . "* ]]; then paths=(); fi

install_packages build plugin lint
cd "$checkout" || exit
failures=()
if ((${#paths[@]} || ${#targets[@]} == 0)); then
  check_format || failures+=(clang-format)
  check_shell || failures+=(shellcheck)
fi
$quick || check_tidy || failures+=(clang-tidy)
((${#failures[@]} == 0)) || die "findings from ${failures[*]}"
say "no findings ($SECONDS s)"
