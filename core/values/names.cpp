#include "core/values/names.hpp"

#include "core/base/text.hpp"

namespace vnpu {
namespace {

bool is_plain_name(const std::string& name, std::size_t longest) {
  return name.size() <= longest &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") == std::string::npos;
}

}  // namespace

std::string parse_template(const Setting& setting) {
  constexpr std::size_t longest_name = 31;  // The driver's field holds no more.
  std::string name = lower(setting.tidy());
  if (!is_plain_name(name, longest_name))
    throw setting.refuse("it is not one template name", "write a name such as vir05_1c_16g, or auto");
  return name;
}

std::string parse_pool_name(const Setting& setting) {
  constexpr std::size_t longest_name = 63;
  std::string name = lower(setting.tidy());
  if (!is_plain_name(name, longest_name))
    throw setting.refuse("it is not one pool name", "write one of the names that 'vnpuctl list' shows");
  return name;
}

Priority parse_priority(const Setting& setting) {
  const std::string word = lower(setting.tidy());
  if (word == "high") return Priority::high;
  if (word == "normal") return Priority::normal;
  if (word == "low") return Priority::low;
  throw setting.refuse("it is not a priority", "write high, normal or low");
}

std::string_view name_of(Priority priority) {
  if (priority == Priority::high) return "high";
  return priority == Priority::low ? "low" : "normal";
}

bool parse_flag(const Setting& setting) {
  const std::string word = lower(setting.tidy());
  if (!word.empty() && word != "true" && word != "false")
    throw setting.refuse("it is neither True nor False", "write one of them");
  return word == "true";
}

}  // namespace vnpu
