#include "cli/observe/processes.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/lease/holder.hpp"

namespace vnpu {
namespace {

std::string cgroup_of(int pid) {
  try {
    return device_cgroup_folder(pid);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string read_process_file(int pid, std::string_view name) {
  try {
    return read_file(fmt::format("/proc/{}/{}", pid, name), 16 << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

std::string process_status(int pid, std::string_view key) {
  const std::string status = read_process_file(pid, "status");
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with(fmt::format("{}:", key))) return std::string(trim(line.substr(key.size() + 1)));
  }
  return "";
}

std::uint64_t mount_namespace_of(int pid) {
  struct stat status {};
  return ::stat(fmt::format("/proc/{}/ns/mnt", pid).c_str(), &status) == 0 ? status.st_ino : 0;
}

bool runs_here(const Process& process) {
  try {
    return !has_ended(process) && identify_process(process.pid) == process;
  } catch (const Error&) {
    return false;
  }
}

Enclosure::Enclosure(int init_pid)
    : mount_namespace_(mount_namespace_of(init_pid)), cgroup_(cgroup_of(init_pid)) {
  const auto parent = static_cast<int>(parse_unsigned(process_status(init_pid, "PPid")).value_or(1));
  for (const int outsider : {1, parent, ::getpid()}) {
    if (mount_namespace_of(outsider) == mount_namespace_) mount_namespace_ = 0;
    if (!cgroup_.empty() && is_within(cgroup_of(outsider), cgroup_)) cgroup_.clear();
  }
}

bool Enclosure::holds(int pid) const {
  if (mount_namespace_ != 0 && mount_namespace_of(pid) == mount_namespace_) return true;
  return !cgroup_.empty() && is_within(cgroup_of(pid), cgroup_);
}

}  // namespace vnpu
