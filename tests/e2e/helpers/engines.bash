# shellcheck shell=bash
# Container engines. Their clients are functions here, so a test can never reach the host's own engine.

lab_script() { lab "$CHECKOUT/scripts/lab/$1.sh" "${@:2}"; }

docker_up() { # [daemon.json-settings]
  require dockerd docker
  lab_script docker up "$@"
}

docker() { lab docker "$@"; }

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
