#include "sim/options/values.hpp"

#include <charconv>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu::sim {

std::int64_t parse_number(std::string_view text, std::string_view what, std::int64_t least,
                          std::int64_t most) {
  const bool hexadecimal = text.starts_with("0x");
  const std::string_view digits = text.substr(hexadecimal ? 2 : 0);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
  if (error == std::errc{} && end == digits.end() && value >= least && value <= most) return value;
  throw Error(fmt::format("cannot use {} {}", what, quote(text)), "it is not a whole number in range",
              fmt::format("give one from {} to {}", least, most));
}

std::vector<int> parse_id_list(std::string_view text, std::string_view what, int most) {
  std::vector<int> ids;
  for (const std::string_view item : split(text, ",")) {
    const std::size_t dash = item.find('-', 1);
    const std::int64_t first = parse_number(item.substr(0, dash), what, 0, most);
    const std::int64_t last =
        dash == item.npos ? first : parse_number(item.substr(dash + 1), what, first, most);
    for (std::int64_t id = first; id <= last; ++id) ids.push_back(static_cast<int>(id));
  }
  if (ids.empty())
    throw Error(fmt::format("cannot use {} {}", what, quote(text)), "it is empty", "write it like 0,2-3");
  return ids;
}

bool parse_switch(std::string_view text, std::string_view what) {
  if (text == "on" || text == "1") return true;
  if (text == "off" || text == "0") return false;
  throw Error(fmt::format("cannot set {} to {}", what, quote(text)), "it is a switch", "use on or off");
}

}  // namespace vnpu::sim
