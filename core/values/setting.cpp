#include "core/values/setting.hpp"

#include "core/base/text.hpp"

namespace vnpu {
namespace {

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
  return {fmt::format("cannot use {}={}", name, quote(value)), cause, own_fix.empty() ? fix : own_fix,
          kind_of_mistake};
}

}  // namespace vnpu
