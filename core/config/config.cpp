#include "core/config/config.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/config/config_section.hpp"

namespace vnpu {
namespace {

void read_sections(ConfigSection& top, Config& config) {
  ConfigSection mounts = top.section("mounts");
  config.add_mounts = mounts.paths("add");
  config.drop_mounts = mounts.paths("drop");
  mounts.refuse_other_keys();

  ConfigSection monitor = top.section("monitor");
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

const Pool* Config::pool_of(int chip) const {
  const auto found = std::ranges::find_if(pools, [&](const Pool& pool) { return pool.has(chip); });
  return found == pools.end() ? nullptr : &*found;
}

const Pool* Config::pool_named(const std::string& name) const {
  const auto found = std::ranges::find(pools, name, &Pool::name);
  return found == pools.end() ? nullptr : &*found;
}

Config parse_config(std::string_view text) {
  Config config;
  if (says_nothing(text)) return config;
  const Json file = parse_json(text, config_file, Comments::allowed);
  if (!file.is_object())
    throw Error(fmt::format("cannot use {}", config_file), "it is no JSON object", "put the keys in { }");
  ConfigSection top(file, "");
  top.read("runtime", config.runtime);
  top.read_path("driver_prefix", config.driver_prefix);
  top.read("driver_timeout_seconds", config.driver_timeout, 1);
  top.read("device_wait_seconds", config.device_wait, 0);
  config.allowed_devices = top.chips("allowed_devices");
  if (top.word("allocation", {"open", "kubelet"}) == "kubelet") config.allocation = Allocation::kubelet;
  top.read_path("kubelet_root", config.kubelet_root);
  if (top.word("placement", {"pack", "spread"}) == "spread") config.placement = Placement::spread;
  config.overcommit = top.number("overcommit", config.overcommit, 0.1, 100);
  config.max_memory_share = top.number("max_memory_share", config.max_memory_share, 0.01, 1);
  config.pools = read_pools(top);
  if (file.contains("pools")) refuse_repeated_pool_keys(text);
  read_sections(top, config);
  top.refuse_other_keys();
  return config;
}

Config load_config(PathChecker& paths) {
  const auto text = paths.read(config_file, max_config_bytes);
  return text ? parse_config(*text) : Config();
}

LoadedConfig load_config_or_defaults() {
  try {
    PathChecker paths(is_rootless());
    return {load_config(paths)};
  } catch (const Error& error) {
    return {.problem = error.refusal()};
  }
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
