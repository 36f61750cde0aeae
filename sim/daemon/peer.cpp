#include "sim/daemon/peer.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu::sim {
namespace {

// The result is empty if the process is gone.
std::string read_proc(int pid, std::string_view name) {
  const UniqueFd file(::open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char block[4096];
  for (ssize_t count = 0; (count = ::read(file.get(), block, sizeof block)) > 0;) text.append(block, count);
  return text;
}

// Returns 0 for a process that has exited, even if it is still a zombie.
std::uint64_t namespace_of(int pid, std::string_view kind) {
  struct stat info {};
  return ::stat(fmt::format("/proc/{}/ns/{}", pid, kind).c_str(), &info) == 0 ? info.st_ino : 0;
}

std::uint64_t start_time_of(int pid) {
  const std::string stat = read_proc(pid, "stat");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  return fields.size() > 19 ? parse_unsigned(fields[19]).value_or(0) : 0;
}

std::uint64_t effective_capabilities(int pid) {
  const std::string status = read_proc(pid, "status");
  const std::size_t label = status.find("\nCapEff:");
  return label == std::string::npos ? 0 : std::strtoull(status.c_str() + label + 8, nullptr, 16);
}

// The driver wants capabilities 0 to 37. Those that this machine's root lacks are not asked for.
bool is_privileged(int pid) {
  static const std::uint64_t needed = effective_capabilities(::getpid()) & ((std::uint64_t{1} << 38) - 1);
  return namespace_of(pid, "user") == namespace_of(::getpid(), "user") &&
         (effective_capabilities(pid) & needed) == needed &&
         !contains(read_proc(pid, "mountinfo"), " /sys/fs/cgroup/memory ro,");
}

// Returns the oldest process in a mount namespace, which for a container is its init.
int first_process_in(std::uint64_t mount_namespace, int known_member) {
  std::pair oldest{start_time_of(known_member), known_member};
  for (const std::string& name : list_directory("/proc")) {
    const int pid = static_cast<int>(parse_unsigned(name).value_or(0));
    if (pid == 0 || namespace_of(pid, "mnt") != mount_namespace) continue;
    if (const std::uint64_t started = start_time_of(pid)) oldest = std::min(oldest, {started, pid});
  }
  return oldest.second;
}

std::string cgroup_of(int pid) {
  const std::string text = read_proc(pid, "cgroup");
  std::string_view longest;
  for (const std::string_view line : split(text, "\n")) {
    const std::string_view path = line.substr(std::min(line.find('/'), line.size()));
    if (path.size() > longest.size()) longest = path;
  }
  return std::string(longest);
}

std::shared_ptr<Container> discover_container(std::uint64_t mount_namespace, int member) {
  auto container = std::make_shared<Container>();
  const int first = first_process_in(mount_namespace, member);
  container->mount_namespace = mount_namespace;
  container->first_pid = first;
  container->cgroup = cgroup_of(first);
  container->first_process_lives = [mount_namespace, first, started = start_time_of(first)] {
    return namespace_of(first, "mnt") == mount_namespace && start_time_of(first) == started;
  };
  return container;
}

}  // namespace

std::shared_ptr<Process> inspect_peer(Machine& machine, int pid, unsigned uid) {
  const std::uint64_t mount_namespace = namespace_of(pid, "mnt");
  if (mount_namespace == 0) return nullptr;
  auto process = std::make_shared<Process>();
  process->pid = pid;
  process->root = uid == 0;
  process->exempt = mount_namespace == namespace_of(::getpid(), "mnt") || is_privileged(pid);
  process->container = machine.find_container(mount_namespace);
  if (!process->container) process->container = discover_container(mount_namespace, pid);
  return process;
}

}  // namespace vnpu::sim
