#include "core/plan/loader_path.hpp"

#include <algorithm>
#include <array>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

bool could_be_the_images_own(std::string_view library) {
  static constexpr std::array common{"libcrypto.", "libssl.", "libstdc++.", "libgcc_s.",
                                     "libz.",      "libyaml", "libprotobuf"};
  return std::ranges::any_of(common, [&](const char* start) { return library.starts_with(start); });
}

}  // namespace

void add_library_path(const DriverFiles& driver, EnvironmentEdits& edits) {
  edits.library_path_front = driver.library_directories;
  // Boards keep driver libraries in /usr/lib64, which goes behind the image's own entries.
  if (std::ranges::any_of(driver.mounts,
                          [](const Mount& mount) { return parent_path(mount.destination) == "/usr/lib64"; }))
    edits.library_path_back.emplace_back("/usr/lib64");
}

void plan_library_links(const Container& container, const HostFiles& files, Plan& plan) {
  const auto is_mounted = [&](const std::string& path) {
    return std::ranges::any_of(plan.mounts,
                               [&](const Mount& mount) { return is_within(path, mount.destination); });
  };
  std::vector<std::string> directories{"/usr/lib", "/usr/lib64"};
  if (files.image) directories = {files.image->default_library_directory};
  std::vector<LibraryLink>& links = plan.library_links;
  for (const DriverLibrary& library : files.driver.libraries) {
    const std::string name = base_name(library.path);
    const Mount* users = container.mount_holding(library.path);
    const bool from_this_host =
        is_mounted(library.path) || (users != nullptr && users->source_of(library.path) == library.host_path);
    if (!from_this_host || (!files.image && could_be_the_images_own(name))) continue;
    for (const std::string& directory : directories) {
      const std::string path = fmt::format("{}/{}", directory, name);
      if (is_mounted(path) || container.mounts_over(path) ||
          (files.image && files.image->taken_paths.contains(path)) ||
          std::ranges::count(links, path, &LibraryLink::path) != 0)
        continue;
      links.push_back({.path = path, .target = library.path, .host_path = library.host_path});
    }
  }
  if (files.image && files.image->refuses_links) {
    plan.advice.push_back(
        {fmt::format("the driver's libraries cannot be added to the image's {}", directories.front()),
         "under the hook alone, and in login sessions, set LD_LIBRARY_PATH to " +
             join(files.driver.library_directories, ":")});
  }
}

}  // namespace vnpu
