#include "libvnpu/memory/process_state.hpp"

#include <pthread.h>

#include "abi/container_layout.hpp"

namespace vnpu::limiter {

constinit Quota quota({.limits = container_layout::limits_file,
                       .folder = container_layout::ledger_folder,
                       .file = container_layout::ledger_file});
constinit Holdings holdings(quota);

namespace {

void lock_before_fork() {
  quota.before_fork();
  holdings.before_fork();
}

void unlock_in_parent() {
  holdings.after_fork_in_parent();
  quota.after_fork_in_parent();
}

void start_afresh_in_child() {
  holdings.after_fork_in_child();
  quota.after_fork_in_child();
}

// This is all that the library does in a program that uses no NPU.
[[gnu::constructor]] void watch_forks() {
  pthread_atfork(lock_before_fork, unlock_in_parent, start_afresh_in_child);
}

}  // namespace
}  // namespace vnpu::limiter
