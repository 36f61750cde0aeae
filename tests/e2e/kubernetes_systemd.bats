#!/usr/bin/env bats
# The device plugin's unit and the chart's installer under real systemd, with a newer Debian's containerd.

load helpers/all

setup_file() {
  require "${VNPU_BUILD:-$CHECKOUT/build}/bin/vnpu-device-plugin"
  systemd_lab_up
  sim_up
}

start_time_of() { lab systemctl show --property ExecMainStartTimestampMonotonic --value "$1"; } # unit

# The image's files in a mount namespace of their own stand in for the pod.
run_installer() {
  lab VNPU_ENGINE=containerd VNPU_DEFAULT_RUNTIME=true VNPU_EXISTING_CONFIG=refuse VNPU_CONFIG='{}' \
    unshare --mount sh -c 'mount --rbind -o X-mount.mkdir /proc /root/pod/proc && chroot /root/pod /node/vnpu-node install'
}

@test "the unit waits for kubelet, and a second plugin waits for the first" {
  lab systemctl start vnpu-device-plugin
  wait_until prints_part 'waiting for kubelet' lab journalctl --unit vnpu-device-plugin
  lab systemd-run --unit second-plugin vnpu-device-plugin
  wait_until prints_part 'another vnpu-device-plugin serves' lab journalctl --unit second-plugin

  lab systemctl stop vnpu-device-plugin
  prints success lab systemctl show --property Result --value vnpu-device-plugin
  wait_until prints_part 'waiting for kubelet' lab journalctl --unit second-plugin
  lab systemctl stop second-plugin
}

@test "the installer has systemd restart containerd once" {
  "$CHECKOUT/packaging/image/build.sh" --from "${VNPU_BUILD:-$CHECKOUT/build}" --output "$BATS_TEST_TMPDIR/image.tar"
  lab_write /root/chart.tar <"$BATS_TEST_TMPDIR/image.tar"
  lab_sh 'rm /usr/local/bin/{vnpu-runtime,vnpuctl}; mkdir /root/pod; systemctl start containerd
    ctr images import /root/chart.tar; ctr images mount --rw "$(ctr images list --quiet)" /root/pod'
  local before after
  before=$(start_time_of containerd)

  run_installer
  after=$(start_time_of containerd)
  ((after > before))
  prints_part /opt/vnpu-runtime/bin/vnpu-runtime lab containerd config dump
  run_installer
  prints "$after" start_time_of containerd
}
