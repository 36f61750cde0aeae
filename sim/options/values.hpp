// Reads the values that the commands of vnpu-sim take.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vnpu::sim {

// A number is decimal, or hexadecimal after "0x".
[[nodiscard]] std::int64_t parse_number(std::string_view text, std::string_view what, std::int64_t least,
                                        std::int64_t most);
// A list is written like "0,2-3".
[[nodiscard]] std::vector<int> parse_id_list(std::string_view text, std::string_view what, int most);
[[nodiscard]] bool parse_switch(std::string_view text, std::string_view what);

}  // namespace vnpu::sim
