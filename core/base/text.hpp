#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu {

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
[[nodiscard]] std::string replace_all(std::string text, std::string_view from, std::string_view to);

// The trimmed, non-empty pieces between any of the separator characters. They point into `text`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// The lines of a file as people save it: no byte-order mark, line ends, blank lines or '#' comments.
[[nodiscard]] std::vector<std::string_view> content_lines(std::string_view text);

// The value of the last `key=value` line with this key.
[[nodiscard]] std::optional<std::string> value_of_key(std::string_view text, std::string_view key);

// Decimal digits and nothing else.
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view digits);

[[nodiscard]] std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");
[[nodiscard]] std::string join(const std::vector<int>& items, std::string_view separator = ", ");

// Escapes control characters, invisible and direction-changing characters and broken UTF-8, so that text
// from a user or an image stays text on a terminal and in a log. Applying it twice changes nothing more.
[[nodiscard]] std::string printable(std::string_view text);

// Replaces the full-width characters, typographic quotes and spaces that Chinese input methods and web pages
// produce with their ASCII forms, and drops byte-order marks.
[[nodiscard]] std::string to_half_width(std::string_view text);

// Throws if the text of the file `name` holds a NUL byte.
void require_plain_text(std::string_view text, std::string_view name);

// A value for a message: printable, in single quotes, and cut short if long.
[[nodiscard]] std::string quote(std::string_view text);

// "8 GiB", "1.5 GiB", "21527 MiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

// The candidate that `word` is most likely a misspelling of.
[[nodiscard]] std::optional<std::string> closest(std::string_view word,
                                                 const std::vector<std::string>& candidates);

}  // namespace vnpu
