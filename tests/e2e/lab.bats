#!/usr/bin/env bats
# The lab itself: what happens in it must stay in it.

load helpers/all

setup_file() { lab_up; }

@test "writes to system folders stay in the lab" {
  local folder
  for folder in /dev /etc /opt /run /usr/bin /usr/local /var /var/lib /var/log; do
    lab touch "$folder/lab-was-here"
    [ -e "$LAB_ROOT$folder/lab-was-here" ]
    [ ! -e "$folder/lab-was-here" ]
  done
}

@test "the lab's network is its own loopback" {
  prints lo lab_sh "ip -brief link show up | cut -d' ' -f1"
}

@test "runc runs the test image" {
  new_bundle echo 'two words' '' --flag
  run -0 lab runc run --bundle "$BUNDLE" "$CONTAINER"
  assert_output 'two words  --flag'
}

@test "a lab starts on a host that has only cgroup v2" {
  lab_up v2
  new_bundle echo nested
  run -0 lab_sh 'export LAB=/var/lib/inner; "$1" up; "$1" run runc run --bundle "$2" inner; "$1" down' \
    "$CHECKOUT/scripts/lab/lab.sh" "$BUNDLE"
  assert_output nested
  lab_down
}

@test "a lab starts from a checkout under a folder that it replaces" {
  local folder
  for folder in /opt /usr/local/src /var/lib; do
    lab_sh 'mkdir -p "$2/checkout"; cp -R "$1/scripts" "$2/checkout/"; cd "$2/checkout"; export LAB=/run/inner
      scripts/lab/lab.sh up; scripts/lab/lab.sh run test -x "$PWD/scripts/lab/image.sh"; scripts/lab/lab.sh down' \
      "$CHECKOUT" "$folder"
  done
}

@test "down leaves no process and no cgroup, even of a paused container" {
  local cgroup init
  lab_up
  new_bundle sleep inf
  lab_detached runc run --detach --bundle "$BUNDLE" "$CONTAINER"
  lab runc pause "$CONTAINER"
  read -r init _ <"$LAB/init"

  lab_down

  wait_until test ! -e "/proc/$init"
  while read -r cgroup; do [ ! -e "$cgroup" ]; done <"$LAB/cgroups"
}

@test "a lab ends with its owner, even one that removed the lab's folder" {
  local init cgroup
  run -0 env LAB="$BATS_TEST_TMPDIR/lab" bash -ec 'LAB_OWNER=$$ "$1" up; cat "$LAB"/{init,cgroups}; rm -r "$LAB"' \
    bash "$CHECKOUT/scripts/lab/lab.sh"
  read -r init _ <<<"${lines[0]}"

  wait_until test ! -e "/proc/$init"
  for cgroup in "${lines[@]:1}"; do wait_until test ! -e "$cgroup"; done
}
