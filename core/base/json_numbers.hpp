#pragma once

#include <algorithm>

#include "core/base/json.hpp"

namespace vnpu {

// For formats that hold only whole numbers. The library would cast 1e300 to an int, which is undefined.
[[nodiscard]] inline bool holds_fraction(const Json& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), holds_fraction)
                               : value.is_number_float();
}

}  // namespace vnpu
