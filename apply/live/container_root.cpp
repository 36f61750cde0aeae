#include "apply/live/container_root.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/path_walk.hpp"
#include "core/base/text.hpp"

namespace vnpu::live {
namespace {

Error unusable(const std::string& path, std::string_view cause, std::string_view fix) {
  return {fmt::format("cannot use {} in the container", quote(path)), cause, fix};
}

Error cannot_create(const std::string& path, int code = errno) {
  if (code == EROFS) {
    return unusable(path, "it is missing, and that file system is read-only",
                    "add it to the image, or put a writable layer on top");
  }
  if (code == ENOTDIR)
    return unusable(path, "the image has a file where a directory belongs", "correct the image");
  return os_error("create", fmt::format("{} in the container", quote(path)), code);
}

bool is_own_tmpfs(const Mount& mount) { return mount.type == "tmpfs" && !mount.is_bind(); }

std::string below(const std::string& folder, std::string_view name) {
  return clean_path(fmt::format("{}/{}", folder, name));
}

struct stat status_of(const UniqueFd& file) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw os_error("examine", "a file of the container");
  return status;
}

}  // namespace

UniqueFd open_place(const std::string& path) {
  UniqueFd place(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!place) throw os_error("open", path);
  return place;
}

mode_t type_of(const UniqueFd& file) { return status_of(file).st_mode & S_IFMT; }

bool is_same_file(const UniqueFd& one, const UniqueFd& other) {
  const struct stat first = status_of(one);
  const struct stat second = status_of(other);
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

ContainerRoot::ContainerRoot(const std::string& rootfs, const std::vector<Mount>& runtime_mounts,
                             RootDir::Resolver resolver)
    : root_(rootfs, resolver) {
  mounts_.reserve(runtime_mounts.size());
  for (const Mount& mount : runtime_mounts) mounts_.push_back({mount, locate(mount.destination)});
}

std::string ContainerRoot::locate(const std::string& path) const { return root_.locate(path); }

// A later mount hides the earlier ones below it.
const Mount* ContainerRoot::mount_holding(const std::string& place) const {
  const auto last = std::find_if(mounts_.rbegin(), mounts_.rend(),
                                 [&](const PlacedMount& other) { return is_within(place, other.place); });
  return last == mounts_.rend() ? nullptr : &last->mount;
}

UniqueFd ContainerRoot::folder_to_create_in(const std::string& place, const std::string& path) const {
  if (const Mount* holder = mount_holding(place); holder != nullptr && !is_own_tmpfs(*holder)) {
    throw unusable(path, fmt::format("it would have to be made in the mount {}", quote(holder->destination)),
                   "make it there yourself, or drop that mount");
  }
  const std::string parent = parent_path(place);
  std::string here = "/";
  UniqueFd folder = root_.resolve(here);
  for (PathWalk walk(parent); const auto name = walk.next();) {
    here = below(here, *name);
    UniqueFd next = root_.resolve(here);
    if (!next && errno == ENOENT && (::mkdirat(folder.get(), name->c_str(), 0755) == 0 || errno == EEXIST))
      next = root_.resolve(here);
    if (!next) throw cannot_create(path);
    folder = std::move(next);
  }
  return folder;
}

UniqueFd ContainerRoot::mount_point(const std::string& path, mode_t type) const {
  const std::string place = locate(path);
  const Mount* holder = mount_holding(place);
  const bool users_choice = holder != nullptr && is_within(path, holder->destination);
  // An image must not steer our mounts into /proc, or into a volume from which they could reach the host.
  if (place == "/" || (holder != nullptr && !users_choice && !is_own_tmpfs(*holder)))
    throw unusable(path, fmt::format("the image's links lead to {}", quote(place)), "correct the image");

  UniqueFd point = root_.resolve(place);
  if (!point) {
    const UniqueFd folder = folder_to_create_in(place, path);
    const std::string name = base_name(place);
    const int result = type == S_IFDIR ? ::mkdirat(folder.get(), name.c_str(), 0755)
                                       : ::mknodat(folder.get(), name.c_str(), S_IFREG | 0644, 0);
    if (result == 0 || errno == EEXIST) point = root_.resolve(place);
    if (!point) throw cannot_create(path);
  }
  const mode_t found = type_of(point);
  const bool fits = type == S_IFDIR ? found == S_IFDIR
                                    : found == S_IFREG || found == type || (users_choice && found != S_IFDIR);
  if (!fits)
    throw unusable(path, type == S_IFDIR ? "it is no directory" : "it is no plain file", "correct the image");
  return point;
}

void ContainerRoot::make_node(const std::string& path, dev_t number) const {
  const std::string name = base_name(path);
  const UniqueFd folder = folder_to_create_in(below(locate(parent_path(path)), name), path);
  (void)::unlinkat(folder.get(), name.c_str(), 0);
  if (::mknodat(folder.get(), name.c_str(), S_IFCHR | 0666, number) != 0) throw cannot_create(path);
}

void ContainerRoot::make_link(const std::string& path, const std::string& target) const {
  const std::string name = base_name(path);
  const UniqueFd folder = folder_to_create_in(below(locate(parent_path(path)), name), path);
  // A committed container keeps the shim's mount points as empty files.
  struct stat status {};
  if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
      status.st_size == 0)
    (void)::unlinkat(folder.get(), name.c_str(), 0);
  if (::symlinkat(target.c_str(), folder.get(), name.c_str()) != 0 && errno != EEXIST)
    throw cannot_create(path);
}

std::vector<std::string> ContainerRoot::mounts_inside(const std::string& place) const {
  std::vector<std::string> inside;
  for (const PlacedMount& other : mounts_) {
    if (other.place == place || !is_within(other.place, place)) continue;
    if (std::ranges::any_of(inside, [&](const std::string& outer) { return is_within(other.place, outer); }))
      continue;
    std::erase_if(inside, [&](const std::string& hidden) { return is_within(hidden, other.place); });
    inside.push_back(other.place);
  }
  return inside;
}

}  // namespace vnpu::live
