#pragma once

#include <string>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {

// CANN ships stubs of the driver's libraries and of its own for linking. They fail every call.
[[nodiscard]] inline bool holds_stub_libraries(const std::string& directory) {
  const std::string path = clean_path(directory) + "/";
  return contains(path, "/devlib/") || (contains(path, "/Ascend/") && contains(path, "/stub/"));
}

}  // namespace vnpu
