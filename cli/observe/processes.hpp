#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/process.hpp"

// Other processes as /proc shows them. Any of them can end at any time, which is no error here.
namespace vnpu {

// Empty if it cannot be read.
[[nodiscard]] std::string read_process_file(int pid, std::string_view name);

// A value of /proc/PID/status, such as that of "Uid".
[[nodiscard]] std::string process_status(int pid, std::string_view key);

// 0 if the process is gone.
[[nodiscard]] std::uint64_t mount_namespace_of(int pid);

// Whether that very process has its pid in our namespace now.
[[nodiscard]] bool runs_here(const Process& process);

// What tells a container's processes from all others.
class Enclosure {
 public:
  explicit Enclosure(int init_pid);

  // By mount namespace, or by cgroup for a process that has made a namespace of its own.
  [[nodiscard]] bool holds(int pid) const;

 private:
  std::uint64_t mount_namespace_ = 0;  // Each is unset where the container shares it with the host.
  std::string cgroup_;
};

}  // namespace vnpu
