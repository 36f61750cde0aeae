#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace vnpu {

inline constexpr std::size_t max_value_bytes = 4096;

// A value as a person typed it, with the name of its variable, annotation or key for messages.
struct Setting {
  std::string name;
  std::string value;
  RefusalKind kind_of_mistake = RefusalKind::bad_request;
  // If set, this replaces a parser's advice, which is written for a container's request.
  std::string_view own_fix;

  // The value without the quotes, spaces, line ends and full-width forms that come with typing it.
  [[nodiscard]] std::string tidy() const;
  [[nodiscard]] bool is_set() const { return !tidy().empty(); }
  [[nodiscard]] Error refuse(std::string_view cause, std::string_view fix) const;
};

}  // namespace vnpu
