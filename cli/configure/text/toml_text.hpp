#pragma once

#include "cli/configure/text/toml_parser.hpp"

namespace vnpu::configure {

enum class NewTables { beside_relatives, at_end };

// Sets one key that is no table, or erases any key, in valid TOML text, and keeps every other byte.
// `old` is the key's present value: an array that only grows keeps its layout and comments.
[[nodiscard]] std::string set_in_toml(const Source& source, const std::vector<Statement>& statements,
                                      const Setting& setting, const Json& old, NewTables placement);

}  // namespace vnpu::configure
