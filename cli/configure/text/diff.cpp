#include "cli/configure/text/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace vnpu::configure {
namespace {

constexpr std::size_t diff_context = 3;
constexpr std::size_t diff_lookahead = 200;

using Lines = std::span<const std::string_view>;

struct DiffLine {
  char mark;
  std::string_view text;
};

std::vector<std::string_view> lines_with_ends(const std::optional<std::string>& file) {
  std::vector<std::string_view> lines;
  for (std::string_view text = file ? *file : std::string_view(); !text.empty();) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// The fewest lines to skip on each side until two in a row agree again. Edits are few and small, so a
// bounded search finds them.
std::pair<std::size_t, std::size_t> lines_until_agreement(Lines before, Lines after) {
  const auto head = [](Lines lines) { return lines.first(std::min<std::size_t>(lines.size(), 2)); };
  for (std::size_t total = 1; total <= diff_lookahead; ++total) {
    for (std::size_t gone = 0; gone <= std::min(total, before.size()); ++gone) {
      const std::size_t added = total - gone;
      if (added > after.size()) continue;
      if (std::ranges::equal(head(before.subspan(gone)), head(after.subspan(added)))) return {gone, added};
    }
  }
  return {before.size(), after.size()};
}

std::vector<DiffLine> compare_lines(Lines before, Lines after) {
  std::vector<DiffLine> lines;
  while (!before.empty() || !after.empty()) {
    const bool same = !before.empty() && !after.empty() && before.front() == after.front();
    const auto [gone, added] =
        same ? std::pair<std::size_t, std::size_t>(1, 1) : lines_until_agreement(before, after);
    for (const std::string_view line : before.first(gone)) lines.push_back({same ? ' ' : '-', line});
    for (const std::string_view line : after.first(same ? 0 : added)) lines.push_back({'+', line});
    before = before.subspan(gone);
    after = after.subspan(added);
  }
  return lines;
}

std::string diff_hunk(std::span<const DiffLine> lines, std::size_t begin, std::size_t end) {
  const auto range = [&](char other_side) {
    const auto ours = [&](const DiffLine& line) { return line.mark != other_side; };
    const auto count = std::ranges::count_if(lines.subspan(begin, end - begin), ours);
    return fmt::format("{},{}", std::ranges::count_if(lines.first(begin), ours) + (count > 0 ? 1 : 0), count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range('+'), range('-'));
  for (const DiffLine& line : lines.subspan(begin, end - begin)) {
    text += fmt::format("{}{}{}", line.mark, line.text,
                        line.text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  }
  return text;
}

}  // namespace

std::string unified_diff(const std::string& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after) {
  const std::vector<DiffLine> lines = compare_lines(lines_with_ends(before), lines_with_ends(after));
  std::string text = fmt::format("--- {}\n+++ {}\n", before ? path : "/dev/null", after ? path : "/dev/null");
  for (std::size_t first = 0; first < lines.size(); ++first) {
    if (lines[first].mark == ' ') continue;
    std::size_t last = first;
    for (std::size_t at = first; at < lines.size() && at <= last + 2 * diff_context + 1; ++at) {
      if (lines[at].mark != ' ') last = at;
    }
    text += diff_hunk(lines, first - std::min(first, diff_context),
                      std::min(last + diff_context + 1, lines.size()));
    first = last;
  }
  return text;
}

}  // namespace vnpu::configure
