#include "cli/view/table.hpp"

#include <fmt/core.h>
#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu {

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (const char *at = text.data(), *end = at + text.size(); at != end;)
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(utf8::next(at, end)));
  return width;
}

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    rows_.front().push_back({heading.substr(to_the_right_.back() ? 1 : 0), Tone::heading});
  }
}

void Table::add(std::vector<Cell> row) {
  row.resize(to_the_right_.size());
  for (Cell& cell : row) cell.text = printable(cell.text);
  rows_.push_back(std::move(row));
}

std::string Table::render() const {
  std::vector<std::size_t> widths(to_the_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], display_width(row[column].text));
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - display_width(row[column].text), ' ');
      const std::string cell = toned(row[column].tone, row[column].text);
      line += (to_the_right_[column] ? gap + cell : cell + gap) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string usage_bar(std::uint64_t used, std::uint64_t limit) {
  constexpr std::size_t cells = 10;
  const double part = static_cast<double>(used) / static_cast<double>(std::max<std::uint64_t>(limit, 1));
  const std::size_t least = used == 0 ? 0 : 1;
  const std::size_t filled = std::max(least, static_cast<std::size_t>(std::min(part, 1.0) * cells));
  return fmt::format("[{}{}] {:3.0f}%", std::string(filled, '#'), std::string(cells - filled, '-'),
                     std::min(part * 100, 999.0));
}

std::string rounded_bytes(std::uint64_t bytes) {
  if (bytes < 1ULL << 30) return fmt::format("{} MiB", bytes >> 20);
  return replace_all(fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30)), ".0 ", " ");
}

std::string short_duration(std::int64_t seconds) {
  if (seconds < 120) return fmt::format("{}s", std::max<std::int64_t>(seconds, 0));
  if (seconds < 2 * 3600) return fmt::format("{}m", seconds / 60);
  if (seconds < 48 * 3600) return fmt::format("{}h", seconds / 3600);
  return fmt::format("{}d", seconds / 86400);
}

std::string id_ranges(const std::vector<int>& ascending) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ascending[first])
                                 : fmt::format("{}{}{}", ascending[first], last == first + 1 ? ',' : '-',
                                               ascending[last]));
  }
  return join(runs, ",");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace vnpu
