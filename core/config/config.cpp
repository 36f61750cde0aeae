#include "core/config/config.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/values/device_list.hpp"

namespace vnpu {
namespace {

// One object of the file. It knows which keys were asked for, so any other can be named as a mistake.
class Section {
 public:
  Section(const Json& object, std::string prefix) : object_(object), prefix_(std::move(prefix)) {}

  const Json& take(const std::string& key) {
    known_.push_back(key);
    return member(object_, key);
  }

  [[nodiscard]] Error wrong(const std::string& key, std::string_view expected) const {
    return {fmt::format("cannot use {}", config_file),
            fmt::format("\"{}{}\" is {}", prefix_, key, quote(dump_json(member(object_, key)))),
            fmt::format("write {}", expected)};
  }

  Section section(const std::string& key) {
    const Json& value = take(key);
    if (!value.is_null() && !value.is_object()) throw wrong(key, "an object in { }");
    return {value, key + "."};
  }

  void read(const std::string& key, std::string& text) {
    const Json& value = take(key);
    if (!value.is_null() && !value.is_string()) throw wrong(key, "text in double quotes");
    if (value.is_string()) text = trim(value.get<std::string>());
  }

  void read(const std::string& key, bool& flag) {
    const Json& value = take(key);
    if (!value.is_null() && !value.is_boolean()) throw wrong(key, "true or false");
    if (value.is_boolean()) flag = value.get<bool>();
  }

  void read_path(const std::string& key, std::string& path) {
    std::string text;
    read(key, text);
    if (!text.empty() && !text.starts_with('/')) throw wrong(key, "an absolute path");
    if (!text.empty()) path = clean_path(text);
  }

  std::vector<std::string> paths(const std::string& key) {
    const Json& value = take(key);
    const auto absolute = [](const Json& item) {
      return item.is_string() && trim(item.get<std::string>()).starts_with('/');
    };
    if (value.is_null()) return {};
    if (!value.is_array() || !std::all_of(value.begin(), value.end(), absolute)) {
      throw wrong(key, "a list of absolute paths");
    }
    std::vector<std::string> result;
    for (const Json& item : value) result.push_back(clean_path(trim(item.get<std::string>())));
    return result;
  }

  double number(const std::string& key, double fallback, double least, double most) {
    const Json& value = take(key);
    if (value.is_null()) return fallback;
    std::optional<double> found;
    if (value.is_number()) found = value.get<double>();
    if (const std::string text = text_member(object_, key);
        text.ends_with('%') && !key.ends_with("seconds")) {
      if (const auto percent = parse_unsigned(text.substr(0, text.size() - 1)))
        found = static_cast<double>(*percent) / 100;
    }
    if (!found || *found < least || *found > most)
      throw wrong(key, fmt::format("a number from {} to {}{}", least, most,
                                   value.is_string() ? ", without quotes" : ""));
    return *found;
  }

  void read(const std::string& key, std::chrono::seconds& time, double least) {
    time = std::chrono::seconds(static_cast<int>(number(key, static_cast<double>(time.count()), least, 600)));
  }

  // Whether the key holds the second of its two words.
  bool is_second(const std::string& key, const std::string& first, const std::string& second) {
    std::string word = first;
    read(key, word);
    if (word != first && word != second) throw wrong(key, fmt::format(R"("{}" or "{}")", first, second));
    return word == second;
  }

  void refuse_other_keys() const {
    for (const auto& [key, value] : object_.items()) {
      if (std::ranges::find(known_, key) != known_.end()) continue;
      const auto meant = closest(key, known_);
      throw Error(fmt::format("cannot use {}", config_file),
                  fmt::format("{} is not a key", quote(prefix_ + key)),
                  meant ? fmt::format("did you mean \"{}\"?", *meant) : "the keys are " + join(known_));
    }
  }

 private:
  const Json& object_;
  std::string prefix_;
  std::vector<std::string> known_;
};

std::optional<std::vector<int>> read_allowed_devices(Section& top) {
  const std::string key = "allowed_devices";
  const Json& value = top.take(key);
  if (value.is_null()) return std::nullopt;
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : dump_json(item));
  const DeviceSelection chips =
      parse_devices({fmt::format("\"{}\" in {}", key, config_file), join(items), RefusalKind::host_fault});
  if (chips.kind == DeviceSelection::all) return std::nullopt;
  const bool listed = chips.kind == DeviceSelection::listed || chips.kind == DeviceSelection::none;
  if (!listed || chips.names_slices() || value.is_object())
    throw top.wrong(key, R"(chip ids such as "0-3,6", or "all")");
  return chips.ids;
}

void read_sections(Section& top, Config& config) {
  Section mounts = top.section("mounts");
  config.add_mounts = mounts.paths("add");
  config.drop_mounts = mounts.paths("drop");
  mounts.refuse_other_keys();

  Section monitor = top.section("monitor");
  monitor.read("listen", config.monitor_listen);
  monitor.read("kill_over_limit", config.monitor_kills);
  monitor.refuse_other_keys();
}

// Empty, or nothing but comments.
bool says_nothing(std::string_view text) {
  return text.find('\0') == std::string_view::npos && Json::accept(std::string(text) + "\n{}", true);
}

}  // namespace

bool Config::allows(int chip) const {
  return !allowed_devices || std::ranges::binary_search(*allowed_devices, chip);
}

Config parse_config(std::string_view text) {
  Config config;
  if (says_nothing(text)) return config;
  const Json file = parse_json(text, config_file, Comments::allowed);
  if (!file.is_object())
    throw Error(fmt::format("cannot use {}", config_file), "it is no JSON object", "put the keys in { }");
  Section top(file, "");
  top.read("runtime", config.runtime);
  top.read_path("driver_prefix", config.driver_prefix);
  top.read("driver_timeout_seconds", config.driver_timeout, 1);
  top.read("device_wait_seconds", config.device_wait, 0);
  config.allowed_devices = read_allowed_devices(top);
  if (top.is_second("allocation", "open", "kubelet")) config.allocation = Allocation::kubelet;
  top.read_path("kubelet_root", config.kubelet_root);
  if (top.is_second("placement", "pack", "spread")) config.placement = Placement::spread;
  config.overcommit = top.number("overcommit", config.overcommit, 0.1, 100);
  config.max_memory_share = top.number("max_memory_share", config.max_memory_share, 0.01, 1);
  read_sections(top, config);
  top.refuse_other_keys();
  return config;
}

Config load_config(PathChecker& paths) {
  const auto text = paths.read(config_file, max_config_bytes);
  return text ? parse_config(*text) : Config();
}

std::string configured_runtime(std::string_view text) {
  try {
    return std::string(trim(text_member(parse_json(text, config_file, Comments::allowed), "runtime")));
  } catch (const Error&) {
    if (says_nothing(text)) return "";
    throw;
  }
}

}  // namespace vnpu
