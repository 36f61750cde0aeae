#!/usr/bin/env bats
# Both limiters in programs that are built or started in unusual ways.

load helpers/all
load helpers/hook

setup_file() {
  lab_up
  sim_up 910B3 2 --install-for-all
}

LIMITS=(ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=4Gi ASCEND_VNPU_COMPUTE=50)
SMALL_FILES=(sh -c 'ulimit -f 0; npu-demo alloc 3Gi compute launches=10 alloc 2Gi')

assert_limited_and_working() { assert_failure 1 && assert_output_has 'alloc 3 GiB: ok' 'limit ran out' 'alloc 2 GiB: refused'; }

@test "a process that may not write files is limited like any other, also as another user in a user namespace" {
  new_bundle "${SMALL_FILES[@]}"
  given_env "${LIMITS[@]}"
  run run_bundle
  assert_limited_and_working

  chown -R 100000:100000 "$BUNDLE/rootfs"
  edit_spec '.process.user = {uid: 1000, gid: 1000} | .linux.namespaces += [{type: "user"}] |
    (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
  run run_bundle
  assert_limited_and_working
}

@test "the same holds for a whole container with that limit, under the hook alone" {
  hooked_bundle npu-demo alloc 3Gi compute launches=10 alloc 2Gi
  given_env "${LIMITS[@]}"
  edit_spec '.process.rlimits += [{type: "RLIMIT_FSIZE", soft: 8192, hard: 8192}]'
  run plain_run
  assert_limited_and_working
}

@test "a program built with AddressSanitizer starts, and keeps its own options" {
  require gcc
  new_bundle /asan/program
  mkdir "$BUNDLE/rootfs/asan"
  gcc -fsanitize=address -x c -o "$BUNDLE/rootfs/asan/program" - \
    <<<'void *malloc(unsigned long); int main(void) { return ((char *)malloc(1))[1]; }'
  ldd "$BUNDLE/rootfs/asan/program" | grep -oP '/\S+/lib(asan|gcc_s)\S+' | xargs cp -Lt "$BUNDLE/rootfs/asan"
  edit_spec '.process.env[1] += ":/asan"'
  given_env "${LIMITS[@]}" ASAN_OPTIONS=exitcode=42:symbolize=0
  run -42 run_bundle
  assert_output_has heap-buffer-overflow
}
