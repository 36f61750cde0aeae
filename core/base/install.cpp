#include "core/base/install.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"

namespace vnpu {
namespace {

std::string program_folder() {
  const auto self = read_link("/proc/self/exe");
  if (!self) throw os_error("read", "/proc/self/exe");
  return parent_path(*self);
}

}  // namespace

std::string program_path(std::string_view name) { return fmt::format("{}/{}", program_folder(), name); }

std::string private_path(std::string_view name) {
  return clean_path(fmt::format("{}/../lib/vnpu-runtime/{}", program_folder(), name));
}

}  // namespace vnpu
