# shellcheck shell=bash
# For the packages that packaging/build.sh has put in dist/.
# shellcheck source-path=SCRIPTDIR
{
  . "$BATS_TEST_DIRNAME/../e2e/helpers/all.bash"
  . "$BATS_TEST_DIRNAME/../../packaging/portable/toolchain.sh"
}

DIST=$CHECKOUT/dist
export VNPU_BUILD=/nonexistent # The lab starts without the product.

deb() { echo "$DIST/$1"_*_"${2:-amd64}.deb"; } # package [architecture]

rpm_file() { echo "$DIST/$1"-[0-9]*."${2:-x86_64}.rpm"; } # package [machine]

# Runs a function of the project's scripts, whose shell options must not reach Bats.
with_build_scripts() { # function argument...
  bash -c '. "$0/scripts/lib/common.sh"; . "$0/packaging/portable/toolchain.sh"; "$@"' "$CHECKOUT" "$@"
}

# A clone of the last commit, at the same path in every run so that ccache recognises it.
fresh_clone() { # name
  CLONE=$CHECKOUT/build-packages/$1/vnpu-runtime
  rm -rf "${CLONE%/*}"
  git -c safe.directory='*' clone --quiet "file://$CHECKOUT" "$CLONE"
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
}

# A simulated host, and Docker set up by the vnpuctl of this prefix.
set_up_docker_with() { # prefix
  lab cp -a "$1/lib/vnpu-sim" /usr/local/lib/ # The test image takes its workload from there.
  lab "$1/bin/vnpu-sim" up --model 910B3 --chips 8
  docker_up
  lab_sh 'jq "del(.runtimes)" /etc/docker/daemon.json >/run/original.json; cp /run/original.json /etc/docker/daemon.json'
  lab "$1/bin/vnpuctl" configure docker --default
  lab_script docker restart
}

assert_main_job_works() {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0,1 "$IMAGE" sh -c 'ls /dev/davinci?; npu-demo device 1 alloc 20Gi'
  assert_success
  assert_output_has /dev/davinci0 /dev/davinci1
  assert_output_lacks /dev/davinci2

  ascend_start slice -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  prints '0 vir05_1c_16g' slices
  docker exec slice npu-demo alloc 10Gi
  refute docker exec slice npu-demo alloc 20Gi

  ascend_start limited -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=8Gi
  assert_memory_limit 8 docker exec limited
  remove_docker_containers
  wait_until assert_nothing_held
}
