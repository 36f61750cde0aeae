#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/view/output.hpp"

namespace vnpu {

struct Cell {
  std::string text;  // Escaped by the table.
  Tone tone = Tone::plain;
};

// Columns as wide as their widest cell. A heading that starts with '>' aligns its column to the right.
class Table {
 public:
  explicit Table(const std::vector<std::string>& headings);

  void add(std::vector<Cell> row);
  [[nodiscard]] std::string render() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<Cell>> rows_;
};

// How many columns of a terminal printable text takes.
[[nodiscard]] std::size_t display_width(std::string_view text);

// "[#####-----]  50%". Any use at all shows.
[[nodiscard]] std::string usage_bar(std::uint64_t used, std::uint64_t limit);

// "3.1 GiB": for readings, where format_bytes is for limits.
[[nodiscard]] std::string rounded_bytes(std::uint64_t bytes);

// "40s", "5m", "3h", "12d".
[[nodiscard]] std::string short_duration(std::int64_t seconds);

// "0-3,6".
[[nodiscard]] std::string id_ranges(const std::vector<int>& ascending);

// "1 chip", "8 chips".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace vnpu
