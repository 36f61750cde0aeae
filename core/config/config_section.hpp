#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/json.hpp"
#include "core/values/setting.hpp"

namespace vnpu {

// One object of the configuration file. It knows which keys were asked for, so it can name any other as a
// mistake. A key that is absent or null leaves the default in place.
class ConfigSection {
 public:
  ConfigSection(const Json& object, std::string prefix) : object_(object), prefix_(std::move(prefix)) {}

  [[nodiscard]] ConfigSection section(const std::string& key);
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] bool has(const std::string& key) const { return !member(object_, key).is_null(); }

  void read(const std::string& key, std::string& text);
  void read(const std::string& key, bool& flag);
  void read(const std::string& key, std::chrono::seconds& time, double least);
  void read_path(const std::string& key, std::string& path);
  [[nodiscard]] std::vector<std::string> paths(const std::string& key);
  [[nodiscard]] double number(const std::string& key, double fallback, double least, double most);
  // One of the words, in any letter case. The first is the default.
  [[nodiscard]] std::string word(const std::string& key, const std::vector<std::string>& words);
  // A value for one of the parsers that requests use. It may be text, a number or a list of those.
  [[nodiscard]] Setting setting(const std::string& key);
  // Nothing for "all".
  [[nodiscard]] std::optional<std::vector<int>> chips(const std::string& key);

  [[nodiscard]] Error wrong(const std::string& key, std::string_view expected) const;
  void refuse_other_keys() const;

 private:
  const Json& take(const std::string& key);

  const Json& object_;
  std::string prefix_;
  std::vector<std::string> known_;
};

// A mistake in the configuration file.
[[nodiscard]] Error config_error(std::string_view cause, std::string_view fix);

}  // namespace vnpu
