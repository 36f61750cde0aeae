#pragma once

#include "cli/configure/text/setting.hpp"

namespace vnpu::configure {

// The values of a TOML file. Dates, infinities and NaN become text. An error gives line and column.
[[nodiscard]] Json parse_toml(const Source& source);

// A table header or a `key = value`, with the bytes that it covers.
struct Statement {
  enum class Kind { table, table_array, pair };
  Kind kind = Kind::pair;
  KeyPath path;                 // From the root of the file.
  std::size_t table_depth = 0;  // How much of `path` the header gives.
  std::size_t begin = 0;        // The start of its first line.
  std::size_t value = 0;
  std::size_t last_item_end = 0;  // In an array: after the last item.
  std::size_t value_end = 0;
  std::size_t end = 0;  // After the line break of its last line.
};

// The statements of a file that parse_toml accepts.
[[nodiscard]] std::vector<Statement> toml_statements(const Source& source);

}  // namespace vnpu::configure
