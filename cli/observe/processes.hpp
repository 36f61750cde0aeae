#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/process.hpp"

// Other processes as /proc shows them. Any of them can end at any time, which is no error here.
namespace vnpu {

// Returns "" if the file cannot be read.
[[nodiscard]] std::string read_process_file(int pid, std::string_view name);

// A value of /proc/PID/status, such as that of "Uid".
[[nodiscard]] std::string process_status(int pid, std::string_view key);

// The id under which /proc shows a process's root, namespaces and cgroups. That is its pid, unless its main
// thread has ended while another thread goes on.
[[nodiscard]] int living_thread_of(int pid);

// Returns 0 if the process is gone.
[[nodiscard]] std::uint64_t mount_namespace_of(int pid);

// Whether that very process has its pid in our namespace now.
[[nodiscard]] bool runs_here(const Process& process);

// Whether a container's first process is still runc or crun, waiting for the engine to say "start".
[[nodiscard]] bool waits_for_start(int init_pid);

// Where a process runs. Both members are unset if it is gone.
struct ProcessPlace {
  std::uint64_t mount_namespace = 0;
  std::string cgroup;
};

[[nodiscard]] ProcessPlace place_of_process(int pid);

// What tells a container's processes from all others.
class ContainerBoundary {
 public:
  explicit ContainerBoundary(int init_pid);

  // A process is inside if it has the container's mount namespace, or has made its own and is in the cgroup.
  [[nodiscard]] bool holds(const ProcessPlace& process) const;
  [[nodiscard]] bool holds(int pid) const { return holds(place_of_process(pid)); }

 private:
  ProcessPlace own_;  // A member is unset if the container shares it with the host.
};

}  // namespace vnpu
