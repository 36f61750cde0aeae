# shellcheck shell=bash
# Container engines. Their clients are functions here, so a test can never reach the host's own engine.

lab_script() { lab "$CHECKOUT/scripts/lab/$1.sh" "${@:2}"; }

docker_up() { # [daemon.json-settings]
  require dockerd docker
  lab_script docker up "$@"
}

docker() { lab docker "$@"; }

remove_docker_containers() { lab_sh 'docker ps -aq | xargs -r docker rm -f >/dev/null'; }
