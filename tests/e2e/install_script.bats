#!/usr/bin/env bats
# What the scripts do about missing packages, in a lab whose apt-get, dpkg and systemctl are stand-ins.
# shellcheck disable=SC2016 # Scripts in single quotes run in the lab.
load helpers/all

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  lab rm -f /run/calls /run/docker.sock
  lab_write /run/project/scripts/packages.txt <<<$'lab docker.io no-such-dockerd\nlab bash bash'
  lab_write /run/stand-ins/dpkg-query 755 <<<'#!/bin/sh'
  lab_write /run/stand-ins/dpkg 755 <<<$'#!/bin/sh\n[ "$2" != docker.io ] || echo /lib/systemd/system/docker.service'
  lab_write /run/stand-ins/systemctl 755 <<<$'#!/bin/sh\necho "systemctl $*" >>/run/calls'
}

# apt-get notes its call, and does this if it is to install.
install_with() { # command
  lab_write /run/stand-ins/apt-get 755 <<<$'#!/bin/sh\necho "apt-get $*" >>/run/calls\n'"[ \$1 != install ] || $1"
  lab env --default-signal=INT setsid --wait bash -c '. "$0/scripts/lib/common.sh"; . "$0/scripts/lib/install.sh"
    checkout=/run/project PATH=/run/stand-ins:$PATH; install_packages lab' "$CHECKOUT"
}

@test "only what is missing is installed, with services neither started nor enabled" {
  install_with '{ /usr/sbin/policy-rc.d; echo "policy $?" >>/run/calls; }'
  run lab cat /run/calls
  assert_output_has $'--no-remove docker.io\npolicy 101' 'disable docker.service'
}

@test "no second Docker is installed beside one that is not in PATH" {
  lab perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "/run/docker.sock", Listen => 1)'
  run -1 install_with true
  assert_output_has 'no second one is installed'
  refute lab test -e /run/calls
}

@test "a failure or Ctrl-C leaves no file behind and no engine enabled" {
  before=$(lab ls /usr/sbin)
  for trouble in false 'kill -INT 0'; do
    lab rm -f /run/calls
    refute install_with "$trouble"
    prints "$before" lab ls /usr/sbin
    prints_part 'disable docker.service' lab cat /run/calls
  done
}
