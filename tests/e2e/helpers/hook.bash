# shellcheck shell=bash
# Bundles that get their NPUs from vnpu-hook alone.

hooked_bundle() { # [command...]
  new_bundle "$@"
  edit_spec '.hooks = ({prestart: "prestart", poststop: "poststop"} |
    map_values([{path: "/usr/local/bin/vnpu-hook", args: ["vnpu-hook", .]}]))'
}

# Has strace run the prestart hook. Its notes go to $LAB_ROOT/run/lab/trace.
trace_prestart() { # strace-option...
  edit_spec '.hooks.prestart[0] |= {path: $strace, args: (["strace", "-o", "/run/lab/trace"] + $more + [.path] + .args[1:])}' \
    --arg strace "$(command -v strace)" --argjson more "$(json_array "$@")"
}

plain_run() { lab "${1:-runc}" run --bundle "$BUNDLE" "$CONTAINER" </dev/null; } # [runtime]

plain_start() { lab_detached runc run --detach --bundle "$BUNDLE" "$CONTAINER"; }

given_mount() { # source destination
  edit_spec '.mounts += [{source: $from, destination: $to, options: ["rbind"]}]' --arg from "$1" --arg to "$2"
}

# The container has chip 1, and tries each kind of device that it does or does not have a rule for.
assert_filter_opened_exactly() { # runtime
  local major minor other
  read -r major minor <<<"$(lab stat -c '%Hr %Lr' /dev/davinci1)"
  other=$(lab stat -c '%Hr %Lr' /dev/davinci2)
  hooked_bundle sh -c "mknod /dev/other c $other; mknod /dev/block b $major $minor; mknod /dev/users c 61 7
    for node in davinci1 davinci_manager null other block; do
      (: <>/dev/\$node) 2>&1 | grep -q 'not permitted' && echo \$node denied || echo \$node allowed
    done
    (: </dev/users) 2>&1 | grep -q 'not permitted' || echo users readable
    (: >/dev/users) 2>&1 | grep -q 'not permitted' || echo users writable"
  edit_spec '.process.capabilities[] += ["CAP_MKNOD"] |
    .linux.resources.devices += [{allow: true, type: "c", major: 61, minor: 7, access: "r"}]'
  given_env ASCEND_VISIBLE_DEVICES=1
  run plain_run "$1"
  assert_success
  assert_output "$(printf '%s\n' {davinci1,davinci_manager,null}' allowed' {other,block}' denied' 'users readable')"
}
