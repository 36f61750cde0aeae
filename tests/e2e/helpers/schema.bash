# shellcheck shell=bash
# The OCI schema, applied to specs as the real runtime receives them.

oci_schema=/usr/share/gocode/src/github.com/opencontainers/runtime-spec/schema

# Puts a runtime behind the shim that keeps a copy of each spec and then runs runc.
use_capturing_runtime() {
  lab_write /usr/local/bin/capturing-runtime 755 <<'SCRIPT'
#!/bin/sh
previous=
for argument; do
  [ "$previous" != --bundle ] || cp "$argument/config.json" "/run/lab/specs/$$.json"
  previous=$argument
done
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin exec runc "$@"
SCRIPT
  lab_sh 'rm -rf /run/lab/specs; mkdir -m 1777 /run/lab/specs'
  configure '{"runtime": "/usr/local/bin/capturing-runtime"}'
}

assert_valid_specs() { # file...
  require python:jsonschema "$oci_schema"
  /usr/bin/python3 -W ignore -m jsonschema --base-uri "file://$oci_schema/" "${@/#/--instance=}" \
    "$oci_schema/config-schema.json"
}

assert_captured_specs_valid() { # how-many
  local specs=("$LAB_ROOT"/run/lab/specs/*.json)
  assert_equal "${#specs[@]}" "$1" && assert_valid_specs "${specs[@]}"
}
