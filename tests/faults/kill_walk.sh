#!/bin/bash
# kill_walk.sh shim|prestart|poststop|driver|runtime BUNDLE
# Kills one program at each of its system calls that touches the disk or the driver, one run for each, and
# checks the slices after every run. Prints the number of kills. Runs inside a lab.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

victim=$1 bundle=$2
work=$(mktemp -d)
calls=openat,write,fsync,rename,renameat,renameat2,symlink,symlinkat,unlink,unlinkat,mkdir,mkdirat,rmdir,flock
calls+=,sendto,sendmsg,recvfrom,recvmsg,connect,poll,ppoll,clone,execve
case $victim in
shim) program=/usr/local/bin/vnpu-runtime ;;
prestart | poststop) program=/usr/local/bin/vnpu-hook ;;
driver) program=/usr/local/lib/vnpu-runtime/vnpu-driver calls=write,sendto,sendmsg,connect ;;
runtime) program=$(readlink -f "$(command -v runc)") calls=mkdirat,renameat,fchownat,mknodat,pipe2 ;;
esac

# runc's work moves between threads, each with counts of its own, so there a step can be missed.
threads=$([[ $victim != runtime ]] || echo '-f -b execve')

# While $work/options exists, the wrapper runs the program under strace. -D leaves the program its pid.
wrap_program() {
  mv "$program" "$program.real"
  trap 'mv "$program.real" "$program"; rm -r "$work"' EXIT
  cat >"$program" <<WRAPPER
#!/bin/bash
if [[ -e $work/options && ($victim != p* || \$1 == $victim) && ($victim != runtime || \$1 == run) ]]; then
  exec /usr/bin/strace -D -q -A $threads -o $work/trace \$(<$work/options) $program.real "\$@"
fi
exec $program.real "\$@"
WRAPPER
  chmod 755 "$program"
}

traced_run() { # strace-options
  : >"$work/trace"
  echo "$1" >"$work/options"
  ("$(command -v vnpu-runtime)" run --bundle "$bundle" victim || true) </dev/null &>/dev/null
  rm "$work/options"
  runc delete --force victim &>/dev/null || true
}

# One line for each step, as the call's name and its count, from the first look at our state until the
# runtime takes over. What the loader and the checks before that do cannot reserve anything.
list_steps() {
  awk -F'(' -v from="$([[ $victim == driver || $victim == runtime ]] || echo /var/lib/vnpu-runtime)" '
    { thread = $0 + 0; sub(/^[0-9]+ +/, "") }
    /^\+\+\+/ { delete count }
    /^[a-z0-9]+\(/ { n = ++count[thread, $1]; if (index($0, from) || from == "") on = 1
      if (on && $0 !~ /O_RDONLY/ && !seen[$1 n]++) print $1, n
      if ($1 == "execve" && on && from != "") exit }' "$work/trace"
}

remember_bystanders
vnpu-runtime run --bundle "$bundle" victim </dev/null # Fills the cache, which changes the steps.
wrap_program
traced_run "-e trace=?${calls//,/,?}"
check_guarantee "a run without faults"
mapfile -t steps < <(list_steps)

kills=0
for step in "${steps[@]}"; do
  read -r call count <<<"$step"
  traced_run "-e trace=$call -e inject=$call:signal=KILL:when=$count"
  check_guarantee "killing the $victim at $call number $count"
  if grep -q 'killed by SIGKILL' "$work/trace"; then ((++kills)); fi
done
echo "$kills"
