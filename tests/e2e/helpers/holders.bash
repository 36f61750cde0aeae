# shellcheck shell=bash
# Containers that hold something while a test goes on, under plain runc.

# Starts one that waits until it is stopped. Sets BUNDLE and CONTAINER, as new_bundle does.
start_holder() { # NAME=VALUE...
  new_bundle sleep inf
  given_env "$@"
  start_bundle
}

# Another container from the current bundle, with other variables. It is created and never started.
create_with() { # id NAME=VALUE...
  edit_spec '.process.env |= map(select(startswith("ASCEND_") | not)) + $env' --argjson env "$(json_array "${@:2}")"
  shim create --bundle "$BUNDLE" "$1"
}

# Ends a container behind the engine's back, so that no hook runs.
kill_holder() { # [id]
  lab runc kill "${1:-$CONTAINER}" KILL
  wait_until prints_part '"stopped"' lab runc state "${1:-$CONTAINER}"
}

remove_containers() { lab_sh 'runc list -q | xargs -r -n 1 vnpu-runtime delete --force'; }

# On chip 0 of a 910A: slice 100, made by someone else, and slice 101 of a live container.
given_bystander_slices() {
  sim slice create 0 vir02 >/dev/null
  start_holder ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02
}

slice_ids() { sim_status '[.slices[].id] | sort | join(" ")'; }
