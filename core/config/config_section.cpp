#include "core/config/config_section.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/config.hpp"
#include "core/values/device_list.hpp"

namespace vnpu {

Error config_error(std::string_view cause, std::string_view fix) {
  return {fmt::format("cannot use {}", config_file), cause, fix};
}

const Json& ConfigSection::take(const std::string& key) {
  known_.push_back(key);
  return member(object_, key);
}

Error ConfigSection::wrong(const std::string& key, std::string_view expected) const {
  return config_error(fmt::format("\"{}{}\" is {}", prefix_, key,
                                  has(key) ? quote(dump_json(member(object_, key))) : "missing"),
                      fmt::format("write {}", expected));
}

ConfigSection ConfigSection::section(const std::string& key) {
  const Json& value = take(key);
  if (!value.is_null() && !value.is_object()) throw wrong(key, "an object in { }");
  return {value, prefix_ + key + "."};
}

std::vector<std::string> ConfigSection::keys() const {
  std::vector<std::string> found;
  for (const auto& [key, value] : object_.items()) found.push_back(key);
  return found;
}

void ConfigSection::read(const std::string& key, std::string& text) {
  const Json& value = take(key);
  if (!value.is_null() && !value.is_string()) throw wrong(key, "text in double quotes");
  if (value.is_string()) text = trim(value.get<std::string>());
}

void ConfigSection::read(const std::string& key, bool& flag) {
  const Json& value = take(key);
  if (!value.is_null() && !value.is_boolean()) throw wrong(key, "true or false");
  if (value.is_boolean()) flag = value.get<bool>();
}

void ConfigSection::read(const std::string& key, std::chrono::seconds& time, double least) {
  time = std::chrono::seconds(static_cast<int>(number(key, static_cast<double>(time.count()), least, 600)));
}

void ConfigSection::read_path(const std::string& key, std::string& path) {
  std::string text;
  read(key, text);
  if (!text.empty() && !text.starts_with('/')) throw wrong(key, "an absolute path");
  if (!text.empty()) path = clean_path(text);
}

std::vector<std::string> ConfigSection::paths(const std::string& key) {
  const Json& value = take(key);
  const auto absolute = [](const Json& item) {
    return item.is_string() && trim(item.get<std::string>()).starts_with('/');
  };
  if (value.is_null()) return {};
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), absolute))
    throw wrong(key, "a list of absolute paths");
  std::vector<std::string> result;
  for (const Json& item : value) result.push_back(clean_path(trim(item.get<std::string>())));
  return result;
}

double ConfigSection::number(const std::string& key, double fallback, double least, double most) {
  const Json& value = take(key);
  if (value.is_null()) return fallback;
  std::optional<double> found;
  if (value.is_number()) found = value.get<double>();
  if (const std::string text = text_member(object_, key); text.ends_with('%') && !key.ends_with("seconds")) {
    if (const auto percent = parse_unsigned(text.substr(0, text.size() - 1)))
      found = static_cast<double>(*percent) / 100;
  }
  if (!found || *found < least || *found > most)
    throw wrong(key, fmt::format("a number from {} to {}{}", least, most,
                                 value.is_string() ? ", without quotes" : ""));
  return *found;
}

std::string ConfigSection::word(const std::string& key, const std::vector<std::string>& words) {
  std::string text = words.front();
  read(key, text);
  if (std::ranges::count(words, lower(text)) == 0) throw wrong(key, '"' + join(words, R"(" or ")") + '"');
  return lower(text);
}

Setting ConfigSection::setting(const std::string& key) {
  std::vector<std::string> items;
  for (const Json& item : take(key))
    items.push_back(item.is_string() ? item.get<std::string>() : dump_json(item));
  if (member(object_, key).is_object()) throw wrong(key, "a value, and not an object in { }");
  return {fmt::format("\"{}{}\" in {}", prefix_, key, config_file), join(items), RefusalKind::host_fault};
}

std::optional<std::vector<int>> ConfigSection::chips(const std::string& key) {
  constexpr const char* expected = R"(chip ids such as "0-3,6", or "all")";
  const std::string fix = fmt::format("write {}", expected);
  Setting typed = setting(key);
  typed.own_fix = fix;
  const DeviceSelection selection = parse_devices(typed);
  if (!has(key) || selection.kind == DeviceSelection::all) return std::nullopt;
  const bool listed = selection.kind == DeviceSelection::listed || selection.kind == DeviceSelection::none;
  if (!listed || selection.names_slices()) throw wrong(key, expected);
  return selection.ids;
}

void ConfigSection::refuse_other_keys() const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known_, key) != known_.end()) continue;
    const auto meant = closest(key, known_);
    throw config_error(fmt::format("{} is not a key", quote(prefix_ + key)),
                       meant ? fmt::format("did you mean \"{}\"?", *meant) : "the keys are " + join(known_));
  }
}

}  // namespace vnpu
