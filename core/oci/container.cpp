#include "core/oci/container.hpp"

#include <algorithm>

#include "core/base/files.hpp"

namespace vnpu {

bool Mount::is_bind() const {
  return type == "bind" || std::ranges::any_of(options, [](const std::string& option) {
           return option == "bind" || option == "rbind";
         });
}

std::string Mount::source_of(const std::string& path) const {
  return clean_path(source + "/" + path.substr(destination.size()));
}

// The bind is not recursive, because "ro" would not reach the mounts below it.
Mount read_only_bind(std::string source, std::string destination) {
  return {std::move(source), std::move(destination), "bind", {"bind", "ro", "nosuid", "nodev", "rprivate"}};
}

const Mount* Container::mount_at(const std::string& path) const {
  const auto last = std::find_if(mounts.rbegin(), mounts.rend(),
                                 [&](const Mount& mount) { return mount.destination == path; });
  return last == mounts.rend() ? nullptr : &*last;
}

const Mount* Container::mount_holding(const std::string& path) const {
  const auto last = std::find_if(mounts.rbegin(), mounts.rend(),
                                 [&](const Mount& mount) { return is_within(path, mount.destination); });
  return last == mounts.rend() ? nullptr : &*last;
}

bool Container::mounts_over(const std::string& path) const { return mount_holding(path) != nullptr; }

bool Container::binds_dev() const {
  const Mount* dev = mount_at("/dev");
  return dev != nullptr && (dev->is_bind() || dev->type == "devtmpfs");
}

std::string value_in(const StringMap& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

}  // namespace vnpu
