#include "core/lease/holder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

// A container that manages cgroups can nest them without end. Beyond this it counts as populated.
constexpr int deepest_cgroup = 32;

bool has_processes(const std::string& cgroup, int depth) {
  const UniqueFd list(::open((cgroup + "/cgroup.procs").c_str(), O_RDONLY | O_CLOEXEC));
  if (!list) return errno != ENOENT && errno != ENOTDIR;
  char first = 0;
  if (::read(list.get(), &first, 1) != 0 || depth == deepest_cgroup) return true;
  return std::ranges::any_of(list_directory(cgroup), [&](const std::string& name) {
    return has_processes(fmt::format("{}/{}", cgroup, name), depth + 1);
  });
}

std::uint64_t cgroup_top_inode() {
  const auto version_1 = stat_path("/sys/fs/cgroup/devices/cgroup.procs");
  const auto top = version_1 ? version_1 : stat_path("/sys/fs/cgroup/cgroup.procs");
  return top ? top->st_ino : 0;
}

}  // namespace

Holder this_process_as_holder() { return {.process = identify_process(::getpid())}; }

Holder container_as_holder(int init_pid, bool own_pid_namespace) {
  Holder holder{.process = identify_process(init_pid), .is_container = true};
  if (own_pid_namespace) return holder;
  const std::string folder = device_cgroup_folder(init_pid);
  // A container left in its engine's cgroup would hold the lease for as long as the engine runs.
  if (const auto status = stat_path(folder); status && folder != device_cgroup_folder(::getpid())) {
    holder.cgroup_folder = folder;
    holder.cgroup_inode = status->st_ino;
    holder.cgroup_top_inode = cgroup_top_inode();
  }
  return holder;
}

bool is_gone(const Holder& holder) {
  if (holder.released) return true;
  if (!has_ended(holder.process)) return false;
  if (holder.cgroup_folder.empty() || holder.process.boot_id != current_boot_id()) return true;
  if (holder.cgroup_top_inode != 0 && holder.cgroup_top_inode != cgroup_top_inode()) return false;
  // A restarted container gets a new cgroup of the same name.
  const auto status = stat_path(holder.cgroup_folder);
  return !status || status->st_ino != holder.cgroup_inode || !has_processes(holder.cgroup_folder, 0);
}

std::string device_cgroup_folder(int pid) {
  const std::string text = read_file(fmt::format("/proc/{}/cgroup", pid), 64 << 10).value_or("");
  const bool unified = stat_path("/sys/fs/cgroup/cgroup.controllers").has_value();
  for (const std::string_view line : split(text, "\n")) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(first + 1, second - first - 1);
    if (unified ? controllers.empty() : std::ranges::count(split(controllers, ","), "devices") != 0) {
      return clean_path(fmt::format("/sys/fs/cgroup/{}/{}", controllers, line.substr(second + 1)));
    }
  }
  return "";
}

}  // namespace vnpu
