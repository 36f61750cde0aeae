# shellcheck shell=bash
# Container engines. Their clients are functions here, so a test can never reach the host's own engine.

lab_script() { lab "$CHECKOUT/scripts/lab/$1.sh" "${@:2}"; }

docker_up() { # [daemon.json-settings]
  require dockerd docker
  lab_script docker up "$@"
}

docker() { lab docker "$@"; }

# docker run, through the shim, of a container that is removed when it ends.
ascend_run() { docker run --rm --runtime=ascend "$@"; }

# Starts a container that waits until it is stopped.
ascend_start() { docker run --detach --runtime=ascend --name "$@" "$IMAGE" >/dev/null; } # name docker-option...

remove_docker_containers() { lab_sh 'docker ps -aq | xargs -r docker rm -f >/dev/null'; }

containerd_up() {
  require containerd ctr
  lab_script containerd up
}

ctr() { lab ctr "$@"; }

podman_up() { # [rootless]
  require podman ${1:+newuidmap}
  lab_script podman up "$@"
}

podman() { lab podman "$@"; }

rootless_podman() { lab_script podman as-user "$@"; }

# Docker 20.10 asks for every capability, so --privileged fails where root itself lacks CAP_SYS_RESOURCE.
# This puts a runtime behind the shim that asks for that one no more.
allow_privileged_docker() {
  lab_write /usr/local/bin/lesser-runc 755 <<'SCRIPT'
#!/bin/sh
case " $* " in
*" create "*) spec=$(jq '.process.capabilities[] -= ["CAP_SYS_RESOURCE"]' config.json) && printf %s "$spec" >config.json ;;
esac
exec runc "$@"
SCRIPT
  configure '{"runtime": "/usr/local/bin/lesser-runc"}'
}
