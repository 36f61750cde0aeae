#include "core/values/setting.hpp"

#include <array>

#include "core/base/text.hpp"

namespace vnpu {
namespace {

// Chinese input methods type the full-width forms of ASCII (U+FF01 to U+FF5E) and their own punctuation.
std::string to_half_width(std::string text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> others{{{"\u3001", ","},
                                                                                        {"\u3000", " "},
                                                                                        {"\u00a0", " "},
                                                                                        {"\ufeff", ""},
                                                                                        {"\u201c", "\""},
                                                                                        {"\u201d", "\""},
                                                                                        {"\u2018", "'"},
                                                                                        {"\u2019", "'"}}};
  for (const auto& [from, to] : others) text = replace_all(std::move(text), from, to);
  for (std::size_t at = 0; at + 2 < text.size(); ++at) {
    if (text[at] != '\xef' || (text[at + 1] != '\xbc' && text[at + 1] != '\xbd')) continue;
    const int offset = (text[at + 1] & 1) * 64 + (text[at + 2] & 0x3f);
    if (offset >= 1 && offset <= 0x5e) text.replace(at, 3, 1, static_cast<char>(' ' + offset));
  }
  return text;
}

std::string_view unquote(std::string_view text) {
  while (true) {
    text = trim(text);
    if (text.size() > 1 && text.ends_with(',')) {
      text.remove_suffix(1);
    } else if (text.size() >= 2 && text.front() == text.back() &&
               (text.front() == '"' || text.front() == '\'')) {
      text = text.substr(1, text.size() - 2);
    } else {
      return text;
    }
  }
}

}  // namespace

std::string Setting::tidy() const {
  if (value.size() > max_value_bytes)
    throw refuse(fmt::format("it is longer than {} bytes", max_value_bytes), "shorten it");
  return std::string(unquote(to_half_width(value)));
}

Error Setting::refuse(std::string_view cause, std::string_view fix) const {
  return {fmt::format("cannot use {}={}", name, quote(value)), cause, fix, kind_of_mistake};
}

}  // namespace vnpu
