#include "core/runtime/find_program.hpp"

#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

bool is_program(const std::string& path, const char* except) {
  const auto status = path.starts_with('/') ? stat_path(path) : std::nullopt;
  if (!status || !S_ISREG(status->st_mode) || (status->st_mode & 0111) == 0) return false;
  const auto excepted = except == nullptr ? std::nullopt : stat_path(except);
  return !excepted || excepted->st_ino != status->st_ino || excepted->st_dev != status->st_dev;
}

}  // namespace

std::string_view inherited_path() {
  const char* path = std::getenv("PATH");
  return path == nullptr ? "" : path;
}

std::string find_program(std::string_view name, std::string_view search_path, const char* except) {
  if (contains(name, "/")) return is_program(std::string(name), except) ? std::string(name) : "";
  for (const std::string_view directories : {search_path, standard_path}) {
    for (const std::string_view directory : split(directories, ":")) {
      std::string path = std::string(directory).append("/").append(name);
      if (is_program(path, except)) return path;
    }
  }
  return "";
}

}  // namespace vnpu
