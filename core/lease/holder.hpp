#pragma once

#include <cstdint>
#include <string>

#include "core/base/process.hpp"

namespace vnpu {

// The process whose life a lease lasts for: first the shim, which becomes the real runtime, then the
// container's init.
struct Holder {
  Process process;
  bool is_container = false;
  // Set where the container has no PID namespace of its own, so that other processes can outlive its init.
  std::string cgroup_folder;
  std::uint64_t cgroup_inode = 0;
  // The top of the cgroup tree in which that path holds. A reader in another namespace sees another top.
  std::uint64_t cgroup_top_inode = 0;
  // The process has given the lease up. A process that lives on, such as a server, has no other way to end
  // it.
  bool released = false;

  bool operator==(const Holder&) const = default;
};

[[nodiscard]] Holder this_process_as_holder();
[[nodiscard]] Holder container_as_holder(int init_pid, bool own_pid_namespace);

// True only on proof, and then for good.
[[nodiscard]] bool is_gone(const Holder& holder);

// The folder of the cgroup that governs this process's devices: v1's devices hierarchy, else the v2 one.
[[nodiscard]] std::string device_cgroup_folder(int pid);

}  // namespace vnpu
