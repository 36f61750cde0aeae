#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace vnpu::fuzz {

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(fmt::format("it does not hold that {}", property));
}

bool accepts(const std::function<void()>& step) {
  constexpr std::size_t longest_line = 2000;
  try {
    step();
    return true;
  } catch (const Error& error) {
    const std::string_view line = error.what();
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    require(std::ranges::none_of(line, is_control) && printable(line) == line,
            "an error is one printable line");
    require(line.size() <= longest_line, "an error is short: " + std::string(line.substr(0, 200)));
    require(!error.fix().empty(), "an error says what to do");
    return false;
  }
}

}  // namespace vnpu::fuzz
