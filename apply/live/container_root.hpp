#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/base/root_dir.hpp"
#include "core/oci/container.hpp"

namespace vnpu::live {

// A container's files with its runtime's mounts on them. The image's links are followed as the container will
// follow them, and things are made only in the image or a tmpfs, never in a volume.
class ContainerRoot {
 public:
  ContainerRoot(const std::string& rootfs, const std::vector<Mount>& runtime_mounts,
                RootDir::Resolver resolver = RootDir::Resolver::best);

  // Where a path leads, as a path without links. Its end need not exist.
  [[nodiscard]] std::string locate(const std::string& path) const;

  // An O_PATH descriptor, or none if the path leads nowhere.
  [[nodiscard]] UniqueFd find(const std::string& path) const { return root_.resolve(path); }

  // The place to mount something of this type (S_IFDIR, S_IFREG, ...) on, made if it is missing.
  [[nodiscard]] UniqueFd mount_point(const std::string& path, mode_t type) const;

  // A character device that every user can open, in place of whatever has that name.
  void make_node(const std::string& path, dev_t number) const;

  // Leaves anything of that name alone, except an empty file.
  void make_link(const std::string& path, const std::string& target) const;

  // The outermost of the runtime's mounts that lie inside a located folder.
  [[nodiscard]] std::vector<std::string> mounts_inside(const std::string& place) const;

 private:
  struct PlacedMount {
    Mount mount;
    std::string place;
  };

  [[nodiscard]] const Mount* mount_holding(const std::string& place) const;
  [[nodiscard]] UniqueFd folder_to_create_in(const std::string& place, const std::string& path) const;

  RootDir root_;
  std::vector<PlacedMount> mounts_;
};

// An O_PATH descriptor of a host path.
[[nodiscard]] UniqueFd open_place(const std::string& path);
[[nodiscard]] mode_t type_of(const UniqueFd& file);
[[nodiscard]] bool is_same_file(const UniqueFd& one, const UniqueFd& other);

}  // namespace vnpu::live
