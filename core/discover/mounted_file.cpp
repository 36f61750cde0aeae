#include "core/discover/mounted_file.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu {

UniqueFd open_mounted_file(const Container& container, const std::string& path) {
  const auto mount = std::find_if(container.mounts.rbegin(), container.mounts.rend(),
                                  [&](const Mount& each) { return is_within(path, each.destination); });
  if (mount == container.mounts.rend() || !mount->is_bind() || mount->source == "/dev/null") return {};
  const std::string below = path.substr(mount->destination == "/" ? 0 : mount->destination.size());
  if (below.empty()) return RootDir("/").open_regular(mount->source);
  return stat_path(mount->source) ? RootDir(mount->source).open_regular(below) : UniqueFd();
}

std::string read_mounted_preload(const Container& container) {
  const UniqueFd file = open_mounted_file(container, preload_file);
  return file ? read_open_file(file.get(), std::string("the container's ") + preload_file, max_preload_bytes)
              : "";
}

}  // namespace vnpu
