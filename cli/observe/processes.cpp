#include "cli/observe/processes.hpp"

#include <unistd.h>

#include <algorithm>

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

std::uint64_t mount_namespace_of_thread(int id) {
  struct stat status {};
  return ::stat(fmt::format("/proc/{}/ns/mnt", id).c_str(), &status) == 0 ? status.st_ino : 0;
}

// The names in a directory of /proc/PID, or none if the process has ended or is not ours to see.
std::vector<std::string> list_process_directory(int pid, std::string_view name) {
  try {
    return list_directory(fmt::format("/proc/{}/{}", pid, name));
  } catch (const Error&) {
    return {};
  }
}

// A numeric field of /proc/PID/stat, numbered as in proc(5). The second field is a name that may hold spaces.
std::uint64_t stat_field(int pid, std::size_t number) {
  const std::string text = read_process_file(pid, "stat");
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), " ");
  return number - 3 < fields.size() ? parse_unsigned(fields[number - 3]).value_or(0) : 0;
}

constexpr std::size_t parent_field = 4;
constexpr std::size_t flags_field = 9;
constexpr std::uint64_t forked_without_exec_flag = 0x40;  // This is the kernel's PF_FORKNOEXEC.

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

int living_thread_of(int pid) {
  if (mount_namespace_of_thread(pid) != 0) return pid;
  for (const std::string& name : list_process_directory(pid, "task")) {
    const auto thread = static_cast<int>(parse_unsigned(name).value_or(0));
    if (mount_namespace_of_thread(thread) != 0) return thread;
  }
  return pid;
}

std::uint64_t mount_namespace_of(int pid) { return mount_namespace_of_thread(living_thread_of(pid)); }

bool runs_here(const Process& process) {
  try {
    return !has_ended(process) && identify_process(process.pid) == process;
  } catch (const Error&) {
    return false;
  }
}

bool waits_for_start(int init_pid) {
  // No program in the container can set this flag again. A restored process has it too, but lacks the FIFO.
  if ((stat_field(init_pid, flags_field) & forked_without_exec_flag) == 0) return false;
  return std::ranges::any_of(list_process_directory(init_pid, "fd"), [&](const std::string& number) {
    return contains(read_link(fmt::format("/proc/{}/fd/{}", init_pid, number)).value_or(""), "/exec.fifo");
  });
}

ProcessPlace place_of_process(int pid) {
  const int thread = living_thread_of(pid);
  return {mount_namespace_of_thread(thread), cgroup_of(thread)};
}

ContainerBoundary::ContainerBoundary(int init_pid) : own_(place_of_process(init_pid)) {
  static const ProcessPlace host = place_of_process(1);
  static const ProcessPlace ours = place_of_process(::getpid());
  const ProcessPlace parent = place_of_process(static_cast<int>(stat_field(init_pid, parent_field)));
  for (const ProcessPlace* outsider : {&host, &ours, &parent}) {
    if (outsider->mount_namespace == own_.mount_namespace) own_.mount_namespace = 0;
    if (!own_.cgroup.empty() && is_within(outsider->cgroup, own_.cgroup)) own_.cgroup.clear();
  }
}

bool ContainerBoundary::holds(const ProcessPlace& process) const {
  if (own_.mount_namespace != 0 && process.mount_namespace == own_.mount_namespace) return true;
  return !own_.cgroup.empty() && is_within(process.cgroup, own_.cgroup);
}

}  // namespace vnpu
