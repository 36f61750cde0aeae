#include "core/base/text.hpp"

#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/base/error.hpp"

namespace vnpu {
namespace {

// Rewrites each character of `text`, and each byte that is not part of valid UTF-8.
template <typename OnCharacter, typename OnByte>
std::string rewrite_utf8(std::string_view text, OnCharacter on_character, OnByte on_byte) {
  std::string result;
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    for (const char* invalid = utf8::find_invalid(at, end); at != invalid;) {
      const char* start = at;
      const char32_t character = utf8::unchecked::next(at);
      result += on_character(character, std::string(start, at));
    }
    if (at != end) result += on_byte(*at++);
  }
  return result;
}

std::string escaped_byte(char byte) { return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)); }

std::string ascii_form(char32_t c, std::string unchanged) {
  if (c >= 0xff01 && c <= 0xff5e) return {static_cast<char>(c - 0xff01 + '!')};
  if (c == 0x3001) return ",";
  if (c == 0x3000 || c == 0xa0) return " ";
  if (c == 0x201c || c == 0x201d) return "\"";
  if (c == 0x2018 || c == 0x2019) return "'";
  if (c == 0xfeff) return "";
  return unchanged;
}

bool is_invisible(char32_t c) {
  return (c >= 0x80 && c <= 0x9f) || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x2069) || c == 0xfeff;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// Lines that were pasted from a web page or typed in Chinese may carry invisible characters at either end.
std::string_view trim_typed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : {"\u00a0", "\u3000", "\ufeff"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> content_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::string_view line : split(text, "\r\n")) {
    line = trim_typed(line);
    if (line.empty() || line.starts_with('#')) continue;
    lines.push_back(trim_typed(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  return lines;
}

std::optional<std::string> value_of_key(std::string_view text, std::string_view key) {
  std::optional<std::string> value;
  for (const std::string_view line : content_lines(text)) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && trim(line.substr(0, equals)) == key) {
      value = trim(line.substr(equals + 1));
    }
  }
  return value;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view digits) {
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string result;
  for (const std::string& item : items) {
    if (&item != items.data()) result += separator;
    result += item;
  }
  return result;
}

std::string join(const std::vector<int>& items, std::string_view separator) {
  std::vector<std::string> words(items.size());
  std::ranges::transform(items, words.begin(), [](int item) { return std::to_string(item); });
  return join(words, separator);
}

std::string printable(std::string_view text) {
  const auto escaped = [](char32_t c, std::string unchanged) {
    if (c < 0x20 || c == 0x7f) return escaped_byte(unchanged.front());
    if (is_invisible(c)) return fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
    return unchanged;
  };
  return rewrite_utf8(text, escaped, escaped_byte);
}

std::string to_half_width(std::string_view text) {
  return rewrite_utf8(text, ascii_form, [](char byte) { return byte; });
}

void require_plain_text(std::string_view text, std::string_view name) {
  if (text.find('\0') == std::string_view::npos) return;
  throw Error(fmt::format("cannot read {}", name), "it holds a NUL byte, as a file saved as UTF-16 does",
              "save it as UTF-8 text");
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 96;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::uint64_t mib = 1ULL << 20;
  constexpr std::uint64_t gib = 1ULL << 30;
  if (bytes >= gib && bytes % (gib / 2) == 0) {
    return fmt::format("{}{} GiB", bytes / gib, bytes % gib == 0 ? "" : ".5");
  }
  if (bytes >= mib || bytes == 0) return fmt::format("{} MiB", bytes / mib);
  return fmt::format("{} bytes", bytes);
}

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates) {
  std::optional<std::string> best;
  std::size_t best_distance = word.size() > 6 ? 4 : 3;
  const std::string typed = lower(word.substr(0, 64));
  for (const std::string& candidate : candidates) {
    if (const std::size_t distance = edit_distance(typed, lower(candidate)); distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace vnpu
