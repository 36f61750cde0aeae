#include "hook/live/library_links.hpp"

#include <fmt/core.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::hook {
namespace {

// The libraries that our mounts put into a folder of the container, as the host lists them.
std::vector<std::string> libraries_mounted_in(const std::string& folder, const Plan& plan) {
  std::vector<std::string> names;
  for (const Mount& mount : plan.mounts) {
    if (is_within(folder, mount.destination))
      names = list_directory(mount.source + folder.substr(mount.destination.size()));
  }
  std::erase_if(names,
                [](const std::string& name) { return !name.starts_with("lib") || !contains(name, ".so"); });
  return names;
}

}  // namespace

void link_driver_libraries(const ContainerRoot& root, const Plan& plan, const StringMap& env) {
  if (!plan.environment.changes_to(env).contains("LD_LIBRARY_PATH")) return;
  const bool uses_lib64 = root.find("/usr/lib64/libc.so.6") || root.find("/lib64/libc.so.6");
  for (const std::string& folder : plan.environment.library_path_front) {
    for (const std::string& name : libraries_mounted_in(folder, plan)) {
      root.make_link(fmt::format("{}/{}", uses_lib64 ? "/usr/lib64" : "/usr/lib", name),
                     fmt::format("{}/{}", folder, name));
    }
  }
}

}  // namespace vnpu::hook
