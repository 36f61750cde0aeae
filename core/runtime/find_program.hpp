#pragma once

#include <string>
#include <string_view>

namespace vnpu {

// This process's PATH; empty if it has none.
[[nodiscard]] std::string_view inherited_path();

// The path of a program, given by its absolute path or by its name; empty if there is none. The directories
// of `search_path` are searched first, then the standard ones. The file `except` is never the answer.
[[nodiscard]] std::string find_program(std::string_view name, std::string_view search_path = inherited_path(),
                                       const char* except = nullptr);

}  // namespace vnpu
