#pragma once

#include <string>
#include <vector>

namespace vnpu {

// The chips that the argument CHIPS names, out of `present`. All are checked before a command changes any.
[[nodiscard]] std::vector<int> chips_in_argument(const std::string& text, const std::vector<int>& present);

// "chip 3" or "chips 0-3,6".
[[nodiscard]] std::string name_chips(const std::vector<int>& ascending);

}  // namespace vnpu
