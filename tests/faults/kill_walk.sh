#!/bin/bash
# kill_walk.sh shim|prestart|poststop|driver|runtime BUNDLE
# Kills one program at each of its system calls that touches the disk or the driver, one run for each, and
# checks the slices and leases after every run. Prints the number of kills. Runs inside a lab.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

bundle=$2 kills=0
calls=openat,write,fsync,rename,renameat,renameat2,symlink,symlinkat,unlink,unlinkat,mkdir,mkdirat,rmdir,flock
calls+=,sendto,sendmsg,recvfrom,recvmsg,connect,poll,ppoll,clone,execve
case $1 in
driver) calls=write,sendto,sendmsg,connect ;;
runtime) calls=mkdirat,renameat,fchownat,mknodat,pipe2 ;;
esac

warm_up
remember_bystanders
wrap_victim "$1"
list_steps "?${calls//,/,?}" O_RDONLY >"$work/steps"
while read -r -u 5 call count; do kill_at "$call" "$count"; done 5<"$work/steps"
echo "$kills"
