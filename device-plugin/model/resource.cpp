#include "device-plugin/model/resource.hpp"

#include <fmt/core.h>

#include <map>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu::plugin {
namespace {

constexpr std::string_view chip_word = "chip";

Resource resource_of_pool(const Pool& pool) {
  Resource resource{.mode = pool.mode, .slice_template = pool.slice_template.value_or("")};
  std::string unit = resource.slice_template;
  if (pool.mode == PoolMode::exclusive) unit = chip_word;
  if (pool.mode == PoolMode::shared) unit = "memory-gib";
  if (!pool.open_to_auto) resource.pool = pool.name;
  resource.name = fmt::format("{}{}{}", resource_prefix, pool.open_to_auto ? "" : pool.name + ".", unit);
  return resource;
}

}  // namespace

// The plugin looks for ended pods only once kubelet has accepted every resource, so no name may be a bad one.
std::optional<std::string> why_not_offered(const Pool& pool) {
  if (pool.mode == PoolMode::sliced && !pool.slice_template) return R"(it has no "template")";
  constexpr std::size_t longest_name = 63;
  const std::string name = resource_of_pool(pool).name.substr(resource_prefix.size());
  const auto is_sign = [](char c) { return c == '-' || c == '_' || c == '.'; };
  if (name.size() <= longest_name && !is_sign(name.front()) && !is_sign(name.back())) return std::nullopt;
  return fmt::format(
      "Kubernetes would refuse the name {}, which needs at most {} characters and a letter or digit at each "
      "end",
      name, longest_name);
}

std::vector<Resource> resources_of(const Config& config, const std::vector<int>& chips) {
  const Pool no_pool;
  std::map<std::string, Resource> by_name;
  for (const int chip : chips) {
    const Pool* pool = config.pool_of(chip);
    if (!config.allows(chip) || (pool != nullptr && why_not_offered(*pool))) continue;
    const Resource resource = resource_of_pool(pool != nullptr ? *pool : no_pool);
    by_name.try_emplace(resource.name, resource).first->second.chips.push_back(chip);
  }
  std::vector<Resource> resources;
  resources.reserve(by_name.size());
  for (auto& [name, resource] : by_name) resources.push_back(std::move(resource));
  return resources;
}

std::string chip_device_id(int chip) { return fmt::format("{}{}", chip_word, chip); }

std::string slice_device_id(int chip, int index) {
  return fmt::format("{}{}-slice{}", chip_word, chip, index);
}

std::string memory_device_id(int index) { return fmt::format("gib-{}", index); }

PoolMode mode_of_device(std::string_view id) {
  if (!id.starts_with(chip_word)) return PoolMode::shared;
  return contains(id, "-slice") ? PoolMode::sliced : PoolMode::exclusive;
}

std::optional<int> chip_of_device(std::string_view id) {
  if (!id.starts_with(chip_word)) return std::nullopt;
  id.remove_prefix(chip_word.size());
  const auto chip = parse_unsigned(id.substr(0, id.find('-')));
  if (!chip || *chip >= first_slice_id) return std::nullopt;
  return static_cast<int>(*chip);
}

}  // namespace vnpu::plugin
