# shellcheck shell=bash
# OCI bundles, for tests that call the shim or runc without an engine.

# Sets BUNDLE to a fresh copy of the test image, and CONTAINER to an unused container id.
new_bundle() { # [command...]
  BUNDLE=$(mktemp -d "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/bundle.XXXXXX")
  export BUNDLE CONTAINER=test-${BUNDLE##*.}
  chmod 755 "$BUNDLE"
  lab_sh 'cp -a "$("$1" rootfs)" "$2/"; runc spec --bundle "$2"' "$CHECKOUT/scripts/lab/image.sh" "$BUNDLE"
  edit_spec_with_words '.root.readonly = false | .process += {terminal: false, args: $words, env: [
      "PATH=/usr/local/bin:/bin", "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/latest/lib64"]}' "${@:-true}"
}

# The prefix keeps jq from reading a word as one of its own options.
json_array() { jq -nc '$ARGS.positional | map(.[1:])' --args "${@/#/_}"; }

edit_spec() { # jq-filter [jq-option...]
  jq "$1" "${@:2}" <"$BUNDLE/config.json" >"$BUNDLE/config.new" && mv "$BUNDLE/config.new" "$BUNDLE/config.json"
}

edit_spec_with_words() { # jq-filter word...
  local words=("${@:2}")
  edit_spec '($ARGS.positional | map(.[1:])) as $words | '"$1" --args "${words[@]/#/_}"
}

spec() { jq -rc "$1" "$BUNDLE/config.json"; } # jq-filter

given_env() { edit_spec_with_words '.process.env += $words' "$@"; } # NAME=VALUE...

given_annotation() { edit_spec '.annotations[$key] = $value' --arg key "$1" --arg value "$2"; }

shim() { lab_detached vnpu-runtime "$@"; }

# Runs the bundle's command to its end, through the shim.
run_bundle() { lab vnpu-runtime run --bundle "$BUNDLE" "$CONTAINER" </dev/null; }

create_bundle() { shim create --bundle "$BUNDLE" "$CONTAINER"; }

start_bundle() { create_bundle && shim start "$CONTAINER"; }

# Puts a runtime behind the shim that does nothing but note its arguments.
use_recording_runtime() { # [more-configuration-as-JSON]
  lab_write /usr/local/bin/recording-runtime 755 <<'SCRIPT'
#!/bin/sh
printf '%s\n' "$*" >>/run/lab/runtime-calls
SCRIPT
  lab truncate --size 0 /run/lab/runtime-calls
  configure "$(jq '.runtime = "/usr/local/bin/recording-runtime"' <<<"${1:-"{}"}")"
}

runtime_calls() { cat "$LAB_ROOT/run/lab/runtime-calls"; }
