#!/usr/bin/env bats
# The preloaded libraries enter every program of any image, so they must ask for next to nothing.

load helpers/all
load helpers/limits

setup() {
  require readelf strace
  libraries=("$(built lib/vnpu-runtime/libvnpu.so)" "$(built lib/vnpu-runtime/libvnpu-compute.so)")
}

exported_by() { readelf -W --dyn-syms "$1" | awk '$5 ~ /GLOBAL|WEAK/ && $7 != "UND" && $8 != "__asan_default_options" { print $8 }'; }

@test "they need only the C library, no newer than glibc 2.17" {
  for library in "${libraries[@]}"; do
    assert_equal "$(readelf -d "$library" | grep -oP 'NEEDED.*\[\K[^]]+' | grep -vE '^(libpthread|ld-linux)')" libc.so.6
    assert_equal "$({ readelf -V "$library" | grep -oP 'Name: GLIBC_\K\S+' && echo 2.17; } | sort -V | tail -n 1)" 2.17
  done
}

@test "they export only their hooks, and the memory limit has no launch hook" {
  assert_equal "$(exported_by "${libraries[0]}" | sed -E 's/^(hal|drv|dcmi|dsmi).*/driver/' | sort -u)" driver
  assert_equal "$(exported_by "${libraries[1]}" | sed -E 's/^(rt.*|acl.*Impl)$/runtime/' | sort -u)" runtime
}

# Without what the loader does to map a library.
calls_of() { # preload command...
  strace -f -qq -E "LD_PRELOAD=$1" -e 'trace=!mmap,mprotect,munmap,brk,read,pread64,close,%fstat' "${@:2}" 2>&1 >/dev/null |
    grep -v libvnpu | grep -oP '^\w+(?=\()'
}

@test "a program that uses no NPU makes the same system calls with them as without" {
  local without
  without=$(calls_of '' cat /proc/self/status)
  assert_contains "$without" execve exit_group
  prints "$without" calls_of "${libraries[*]}" cat /proc/self/status
}

@test "its signals, threads, descriptors and children are the same too" {
  local script='grep -E "^(Sig(Blk|Ign|Cgt)|Threads)" /proc/self/status; ls /proc/self/fd; (echo forked); exit 3' without
  run bash -c "$script"
  without="$status $output"
  LD_PRELOAD="${libraries[*]}" run bash -c "$script"
  assert_equal "$status $output" "$without"
}
