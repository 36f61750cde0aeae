#pragma once

#include "core/request/request.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {

inline constexpr const char* chips = devices_variable;

inline std::string refusal_of_request(const Container& container) {
  return refusal_of([&] { return parse_request(container); });
}

}  // namespace vnpu
