#include "sim/install/manifest.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu::sim::manifest {
namespace {

const std::string manifest_path = state_folder + "/manifest";

void record(const std::string& path) {
  const UniqueFd file(::open(manifest_path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw os_error("open", manifest_path);
  write_all(file.get(), path + "\n", manifest_path);
}

void add_missing_folder(const std::string& path) {
  if (stat_path(path)) return;
  announce(path);
  make_directories(path, 0755);
}

}  // namespace

void announce(const std::string& path) {
  if (struct stat info{}; ::lstat(path.c_str(), &info) == 0) {
    throw Error("cannot start the simulator", quote(path) + " exists and may belong to a real driver",
                "run it on a host without an Ascend driver, or in private namespaces");
  }
  add_missing_folder(parent_path(path));
  record(path);
}

void add_file(const std::string& path, std::string_view bytes, mode_t mode) {
  announce(path);
  write_new_file(path, bytes, mode);
}

bool remove_all() {
  const std::optional<std::string> text = read_file(manifest_path, std::size_t{16} << 20);
  if (!text) return false;
  std::vector<std::string_view> paths = split(*text, "\n");
  std::ranges::reverse(paths);
  for (const std::string_view entry : paths) {
    const std::string path(entry);
    if (std::remove(path.c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY && errno != ENOTDIR) {
      throw os_error("remove", path);
    }
  }
  ::unlink(manifest_path.c_str());
  return true;
}

}  // namespace vnpu::sim::manifest
