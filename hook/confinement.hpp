#pragma once

#include <sys/types.h>

#include <vector>

// The hook starts as root with every capability. Each stage first forks whatever must stay outside (the
// driver's child, because dcmi_init runs commands), then confines itself, and only then reads anything that a
// container's author wrote. From there on it cannot start a process, run a program or open a socket.
namespace vnpu::hook {

// Replaces the environment, working directory, umask, signal settings and descriptors that we inherited.
void forget_caller();

// What a stage does beyond keeping leases and the log.
struct Needs {
  std::vector<pid_t> driver_children;  // The leaders of the only process groups that it may signal.
  bool live_container = false;
  bool blank_ledgers = false;  // A live container includes this.
};

// Drops capabilities and loads the syscall filter, for good.
void confine(const Needs& needs);

// Once a live container's needs are known: gives up making files under another user's id.
void drop_id_capabilities();

}  // namespace vnpu::hook
