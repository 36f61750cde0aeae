#include "core/discover/image.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu {
namespace {

using Kind = RootDir::Kind;

// An empty file is no library of the image's. It is our own mount point, kept by `docker commit`.
void find_taken_library_paths(const RootDir& root, const std::string& rootfs, const DriverFiles& driver,
                              ImageFacts& image) {
  const UniqueFd directory = root.resolve(image.default_library_directory);
  struct statvfs file_system {};
  const bool is_read_only =
      ::statvfs(rootfs.c_str(), &file_system) == 0 && (file_system.f_flag & ST_RDONLY) != 0;
  const bool can_create =
      !is_read_only && !root.has_no_room_for(Kind::directory, image.default_library_directory);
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
    const Kind kind = driver.directories.contains(mount.source) ? Kind::directory : Kind::file;
    if (root.has_no_room_for(kind, mount.destination)) image.taken_paths.insert(mount.destination);
  }
  find_taken_library_paths(root, container.rootfs, driver, image);
  return image;
}

}  // namespace vnpu
