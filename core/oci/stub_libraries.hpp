#pragma once

#include <string>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu {

// CANN ships stubs of the driver's libraries and of its own for linking. They fail every call.
[[nodiscard]] inline bool holds_stub_libraries(const std::string& directory) {
  const std::string path = lower(clean_path(directory)) + "/";
  // CANN can be installed under any prefix, and other software has directories named "stub" too.
  const bool is_of_cann = contains(path, "ascend") || contains(path, "/cann");
  return contains(path, "/devlib/") || (is_of_cann && contains(path, "/stub/"));
}

}  // namespace vnpu
