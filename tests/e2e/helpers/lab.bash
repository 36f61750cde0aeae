# shellcheck shell=bash
# One lab for each Bats file.

# Skips the test, or from setup_file the whole file. In CI a skip would hide a broken runner, so it fails.
unavailable() { # what
  [[ ${CI:-} != true ]] || fail "needs $1, and CI may not skip" || return
  if [[ -n ${BATS_TEST_NAME:-} ]]; then skip "needs $1"; fi
  export LAB_LACKS=${LAB_LACKS:-$1}
}

require() { # root | kubernetes | debian-root | python:module | command | /file ...
  local need
  for need; do
    case $need in
    root) ((EUID == 0)) ;;
    kubernetes) have_kubernetes ;;
    debian-root) have_debian_root ;;
    python:*) /usr/bin/python3 -c "import ${need#*:}" 2>/dev/null ;;
    /*) [[ -e $need ]] ;;
    *) PATH=${LAB_PATH:-}:$PATH:/usr/sbin:/sbin type -P "$need" >/dev/null ;;
    esac || unavailable "$need" || return
  done
}

# Bats 1.8 cannot skip from setup_file. The *_up helpers do nothing there once something is lacking,
# and each test is skipped here.
skip_if_lacking() { [[ -z ${LAB_LACKS:-} ]] || skip "needs $LAB_LACKS"; }

lab_up() { start_lab lab "$@"; } # [v2]

# A lab in which a newer Debian runs, with systemd and its own engines.
systemd_lab_up() { require debian-root && start_lab systemd; }

start_lab() { # script argument...
  require root jq busybox runc
  [[ -z ${LAB_LACKS:-} ]] || return 0
  export LAB=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/lab
  export LAB_ROOT=$LAB/root
  chmod a+x "$BATS_RUN_TMPDIR" # Containers in a user namespace must reach their bundles.
  LAB_OWNER=$$ LAB_KEEP=$BATS_RUN_TMPDIR:${kubernetes_prefix:?} "$CHECKOUT/scripts/lab/$1.sh" up "${@:2}" 3>&- 4>&-
}

lab_down() { [[ -z ${LAB:-} ]] || "$CHECKOUT/scripts/lab/lab.sh" down; }

lab() { # [NAME=VALUE...] command...
  [[ -z ${LAB_LACKS:-} ]] || return 0
  "$CHECKOUT/scripts/lab/lab.sh" run "$@" 3>&- 4>&-
}

lab_sh() { lab bash -euo pipefail -c "$1" bash "${@:2}"; } # script [argument...]

# For commands that leave a process behind, such as `create`: `run` would wait for it to close its output.
lab_detached() { # command...
  local log status=0
  log=$(mktemp -p "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}")
  lab "$@" </dev/null >>"$log" 2>&1 || status=$?
  cat "$log"
  return "$status"
}

lab_write() { lab install -D -m "${2:-644}" /dev/stdin "$1"; } # path [mode] <content

# A file that defines its own setup or teardown_file calls these itself.
setup() { skip_if_lacking; }
teardown_file() { lab_down; }

# shellcheck source-path=SCRIPTDIR
. "$HELPERS/../../../scripts/lib/kubernetes.sh"
# shellcheck source-path=SCRIPTDIR
. "$HELPERS/../../../scripts/lib/debian_root.sh"
