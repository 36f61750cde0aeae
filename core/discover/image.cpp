#include "core/discover/image.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu {
namespace {

bool has_other_kind_at(const RootDir& root, const std::string& path, bool directory_belongs) {
  const UniqueFd found = root.resolve(path);
  if (!found) return errno == ENOTDIR;
  struct stat status {};
  return ::fstat(found.get(), &status) == 0 && S_ISDIR(status.st_mode) != directory_belongs;
}

// An empty file is no library of the image's. It is our own mount point, kept by `docker commit`.
void find_taken_library_paths(const RootDir& root, const std::string& rootfs, const DriverFiles& driver,
                              ImageFacts& image) {
  const UniqueFd directory = root.resolve(image.default_library_directory);
  struct statvfs file_system {};
  const bool is_read_only =
      ::statvfs(rootfs.c_str(), &file_system) == 0 && (file_system.f_flag & ST_RDONLY) != 0;
  const bool can_create = !is_read_only && !has_other_kind_at(root, image.default_library_directory, true);
  for (const DriverLibrary& library : driver.libraries) {
    const std::string name = base_name(library.path);
    struct stat status {};
    const bool exists =
        directory && ::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
    const bool has_room = exists ? S_ISREG(status.st_mode) && status.st_size == 0 : can_create;
    if (!has_room) image.taken_paths.insert(fmt::format("{}/{}", image.default_library_directory, name));
    image.refuses_links |= !exists && !can_create;
  }
}

}  // namespace

std::optional<ImageFacts> find_image_facts(const Container& container, const DriverFiles& driver) {
  if (container.rootfs.empty() || !stat_path(container.rootfs)) return std::nullopt;
  const RootDir root(container.rootfs);
  const bool uses_lib64 = root.resolve("/usr/lib64/libc.so.6") || root.resolve("/lib64/libc.so.6");
  ImageFacts image{
      .default_library_directory = uses_lib64 ? "/usr/lib64" : "/usr/lib",
      .uses_musl = root.resolve("/lib/ld-musl-x86_64.so.1") || root.resolve("/lib/ld-musl-aarch64.so.1")};
  for (const Mount& mount : driver.mounts) {
    if (has_other_kind_at(root, mount.destination, driver.directories.contains(mount.source)))
      image.taken_paths.insert(mount.destination);
  }
  find_taken_library_paths(root, container.rootfs, driver, image);
  return image;
}

}  // namespace vnpu
