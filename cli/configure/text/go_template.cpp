#include "cli/configure/text/go_template.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

// Private-use characters, which no real template holds.
constexpr std::string_view hidden_line = "#\ue000";
constexpr std::string_view hidden_value_begin = "'''\ue001";
constexpr std::string_view hidden_value_end = "\ue002'''";

// Blocks opened minus blocks closed.
int block_balance(std::string_view line) {
  int balance = 0;
  for (std::size_t at = line.find("{{"); at != std::string_view::npos; at = line.find("{{", at + 2)) {
    const std::string_view action = line.substr(std::min(line.find_first_not_of("{- \t", at), line.size()));
    const std::string_view word = action.substr(0, action.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    if (word == "if" || word == "range" || word == "with" || word == "define" || word == "block") ++balance;
    if (word == "end") --balance;
  }
  return balance;
}

std::string hide_value(std::string_view line) {
  std::string text(line);
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || trim(line).starts_with('#')) return text;
  const std::string_view value = trim(line.substr(equals + 1));
  if (!contains(value, "{{")) return text;
  const auto begin = static_cast<std::size_t>(value.data() - line.data());
  return text.insert(begin + value.size(), hidden_value_end).insert(begin, hidden_value_begin);
}

}  // namespace

std::string hide_template_actions(std::string_view text) {
  std::string hidden;
  int depth = 0;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const int before = depth;
    depth += block_balance(line);
    if (before > 0 || depth > 0 || trim(line).starts_with("{{")) {
      hidden.append(hidden_line).append(line);
    } else {
      hidden += hide_value(line);
    }
  }
  return hidden;
}

std::string reveal_template_actions(std::string text) {
  for (const std::string_view mark : {hidden_line, hidden_value_begin, hidden_value_end}) {
    text = replace_all(std::move(text), mark, "");
  }
  return text;
}

}  // namespace vnpu::configure
