#include "core/discover/image.hpp"

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu {

std::optional<ImageFacts> find_image_facts(const Container& container) {
  if (container.rootfs.empty() || !stat_path(container.rootfs)) return std::nullopt;
  const RootDir root(container.rootfs);
  const bool uses_lib64 = root.resolve("/usr/lib64/libc.so.6") || root.resolve("/lib64/libc.so.6");
  return ImageFacts{.default_library_directory = uses_lib64 ? "/usr/lib64" : "/usr/lib"};
}

}  // namespace vnpu
