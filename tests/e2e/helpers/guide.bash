# shellcheck shell=bash
# Runs the commands of a guide from its text, and compares what they print with what the guide shows.
#
# A block that opens with ```console is run. In it, "$ " starts a command, which goes on after a line that ends in
# a backslash and through a here-document. The lines after it are its output:
#   - They must appear in this order, and other lines may come between them. Runs of spaces count as one.
#   - "..." stands for any text, such as an age or a generated name.
# A comment on the line before the block changes how its commands are run:
#   <!-- test: skip -->    They are not run, as for a step that only a real host can take.
#   <!-- test: fails -->   They must fail. Otherwise they must succeed.
#   <!-- test: retry -->   Each is repeated until its output matches, as a reader would wait.
# Each command has a new bash in the lab, which starts in a directory that holds links to the checkout's files.
# Files that a command writes there stay, and so do the variables that it exports. sudo does nothing.

GUIDE_SHELL='cd "$1" && touch .exports && . ./.exports; sudo() { "$@"; }; trap "export -p >$1/.exports" EXIT; eval "$2"'

guide_output_matches() { # expected printed
  local line pattern printed
  mapfile -t printed < <(sed -E 's/\s+/ /g; s/^ | $//g' <<<"$2")
  set -- "$1" "${printed[@]}"
  while read -r line; do
    pattern=$(sed -E 's/\s+/ /g; s/[][\\*?()|!@+]/\\&/g; s/\.\.\./*/g' <<<"$line")
    [[ -n $pattern && $pattern != '*' ]] || continue
    shift
    # shellcheck disable=SC2053 # The right side is meant as a pattern.
    while (($#)) && [[ $1 != $pattern ]]; do shift; done
    (($#)) || return 1
  done <<<"$1"
}

check_guide_command() { # mode command expected
  local printed status=0
  printed=$(lab_detached bash -c "$GUIDE_SHELL" bash "$GUIDE_DIRECTORY" "$2") || status=$?
  if [[ $1 == fails ]]; then ((status != 0)); else ((status == 0)); fi && guide_output_matches "$3" "$printed" && return
  fail "$(printf '%s\n' "\$ $2" "-- ended with status $status, and printed:" "$printed" '-- the guide shows:' "$3")"
}

run_guide_command() { # mode command expected
  [[ -n $2 && $1 != skip ]] || return 0
  ((++GUIDE_COMMANDS_RUN))
  if [[ $1 == retry ]]; then wait_until check_guide_command "$@"; else check_guide_command "$@"; fi
}

run_guide_block() { # mode line...
  local line command='' expected='' end_word='' here_document="<<-?[ '\"]*([A-Za-z_]+)"
  for line in "${@:2}"; do
    if [[ -n $end_word || $command == *\\ ]]; then
      command+=$'\n'$line
    elif [[ $line == '$ '* ]]; then
      run_guide_command "$1" "$command" "$expected" || return
      command=${line#'$ '} expected=''
    else
      expected+=$line$'\n'
      continue
    fi
    if [[ $line == "$end_word" ]]; then
      end_word=''
    elif [[ -z $end_word && $line =~ $here_document && $line != *'<<<'* ]]; then
      end_word=${BASH_REMATCH[1]}
    fi
  done
  run_guide_command "$1" "$command" "$expected"
}

# With a heading, it runs only the blocks from the "## " line that holds this text to the next such line.
run_guide() { # file [heading]
  local lines line block=() mode='' in_block=false wanted=${2:+false} GUIDE_COMMANDS_RUN=0
  local GUIDE_DIRECTORY=$BATS_FILE_TMPDIR/guide
  [[ -d $GUIDE_DIRECTORY ]] || { mkdir "$GUIDE_DIRECTORY" && ln -s "$CHECKOUT"/* "$GUIDE_DIRECTORY/"; }
  mapfile -t lines <"$1"
  for line in "${lines[@]}"; do
    if $in_block && [[ $line != '```' ]]; then
      block+=("$line")
    elif $in_block; then
      if ${wanted:-true}; then run_guide_block "$mode" "${block[@]}" || return; fi
      in_block=false block=() mode=''
    elif [[ $line == '```console' ]]; then
      in_block=true
    elif [[ $line =~ ^'<!-- test: '(skip|fails|retry)' -->'$ ]]; then
      mode=${BASH_REMATCH[1]}
    elif [[ -n ${2:-} && $line == '## '* ]]; then
      if [[ $line == *"$2"* ]]; then wanted=true; else wanted=false; fi
    fi
  done
  ((GUIDE_COMMANDS_RUN > 0)) || fail "$1 has no command to run${2:+ under $2}"
}
