#include "core/decide/pool_rules.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

bool has_memory_limit(const Request& request) {
  return request.limits_memory() || (request.foreign_quota && request.foreign_quota->memory_bytes != 0);
}

Refusal breaks_pool_rule(int chip, const Pool& pool, std::string_view rule, std::string fix,
                         RefusalKind kind = RefusalKind::not_allowed) {
  return {kind, fmt::format("cannot use chip {}", chip),
          fmt::format("it is in the {} pool {}, {}", name_of(pool.mode), quote(pool.name), rule),
          std::move(fix)};
}

std::optional<Refusal> check_mode(const Request& request, int chip, const Pool& pool) {
  if (pool.mode == PoolMode::sliced) {
    if (request.wants_slice()) return std::nullopt;
    return breaks_pool_rule(chip, pool, "which gives only slices",
                            fmt::format("set {}={}, or use another pool", template_variable,
                                        pool.slice_template.value_or("auto")));
  }
  if (request.wants_slice()) {
    return breaks_pool_rule(chip, pool, "which gives no slices",
                            fmt::format("unset {}, or use a sliced pool", template_variable));
  }
  if (pool.mode == PoolMode::exclusive || has_memory_limit(request)) return std::nullopt;
  return breaks_pool_rule(chip, pool, "where every container needs a memory limit",
                          fmt::format("set {}, such as to 8Gi, or use another pool", memory_variable));
}

std::optional<Refusal> check_priority(const DecisionInputs& in, int chip, const Pool& pool) {
  const Priority wanted = in.request.priority.value_or(pool.max_priority);
  const GrantedDevice* running = in.running_grant(chip);
  if (wanted <= pool.max_priority || (running != nullptr && wanted <= running->priority)) return std::nullopt;
  return breaks_pool_rule(
      chip, pool, fmt::format(R"(whose "max_priority" is {})", name_of(pool.max_priority)),
      fmt::format("ask for the priority {}, or use another pool", name_of(pool.max_priority)));
}

PoolMode mode_that_suits(const DecisionInputs& in) {
  if (in.request.wants_slice()) return PoolMode::sliced;
  return in.is_limited() || has_memory_limit(in.request) ? PoolMode::shared : PoolMode::exclusive;
}

}  // namespace

Refusal outside_allowed_devices(const std::string& what, const Config& config) {
  const std::string allowed = join(config.allowed_devices.value_or(std::vector<int>()));
  return {
      RefusalKind::not_allowed, what,
      R"("allowed_devices" lets containers have )" + (allowed.empty() ? "no chip" : "only chips " + allowed),
      fmt::format("choose from those, or change {}", config_file)};
}

std::optional<Refusal> check_pool_exists(const DecisionInputs& in) {
  const Config& config = in.snapshot.config;
  if (in.request.pool.empty() || config.pool_named(in.request.pool) != nullptr) return std::nullopt;
  std::vector<std::string> names(config.pools.size());
  std::ranges::transform(config.pools, names.begin(), &Pool::name);
  return Refusal{RefusalKind::bad_request, "cannot use the pool " + quote(in.request.pool),
                 names.empty() ? "this host has no pools" : "this host has the pools " + join(names),
                 fmt::format("{} {}, or add the pool to {}", names.empty() ? "unset" : "name one of these in",
                             pool_variable, config_file)};
}

std::optional<Refusal> check_pool_chips(const Pool& pool, const Snapshot& snapshot) {
  for (const int chip : pool.chips) {
    if (snapshot.nodes.has_device(chip) || std::ranges::count(snapshot.missing_chips, chip) != 0) continue;
    return Refusal{
        RefusalKind::host_fault, "cannot use the pool " + quote(pool.name),
        fmt::format("it names chip {}, and this host has chips {}", chip, join(snapshot.nodes.chips)),
        fmt::format(R"(correct "pools.{}.chips" in {})", pool.name, config_file)};
  }
  return std::nullopt;
}

bool is_open_to_auto(const DecisionInputs& in, int chip) {
  const Pool* pool = in.snapshot.config.pool_of(chip);
  if (!in.request.pool.empty()) return pool != nullptr && pool->name == in.request.pool;
  return pool == nullptr || (pool->open_to_auto && pool->mode == mode_that_suits(in));
}

std::optional<Refusal> check_operator_rules(const DecisionInputs& in, int chip) {
  const Config& config = in.snapshot.config;
  const Pool* pool = config.pool_of(chip);
  // A changed layout or a cordon never harms a container that is running.
  if (in.requester.running_lease) return pool == nullptr ? std::nullopt : check_priority(in, chip, *pool);
  if (!config.allows(chip))
    return outside_allowed_devices(fmt::format("cannot attach chip {}", chip), config);
  if (!in.request.pool.empty() && (pool == nullptr || pool->name != in.request.pool)) {
    return Refusal{RefusalKind::bad_request, fmt::format("cannot use chip {}", chip),
                   fmt::format("the pool {} has chips {}", quote(in.request.pool),
                               join(config.pool_named(in.request.pool)->chips)),
                   fmt::format("name one of these or auto, or unset {}", pool_variable)};
  }
  if (in.only_sees_chips()) return std::nullopt;
  // kubelet repeats the device plugin's answer when a pod's container restarts.
  const bool exempt = (in.request.granted_by_plugin && in.requester.pod) || in.requester.ignores_cordons;
  if (const auto cordon = in.snapshot.cordons.find(chip); cordon != in.snapshot.cordons.end() && !exempt) {
    const std::string& reason = cordon->second.reason;
    return Refusal{RefusalKind::not_allowed, fmt::format("cannot use chip {}", chip),
                   "it is cordoned" + (reason.empty() ? "" : fmt::format(" ({})", reason)),
                   fmt::format("use another chip or auto, or run 'vnpuctl uncordon {}'", chip)};
  }
  if (pool == nullptr) return std::nullopt;
  if (auto refusal = check_pool_chips(*pool, in.snapshot)) return refusal;
  if (auto refusal = check_mode(in.request, chip, *pool)) return refusal;
  return check_priority(in, chip, *pool);
}

std::optional<Refusal> check_pool_template(const DecisionInputs& in, int chip,
                                           const std::string& template_name) {
  const Pool* pool = in.snapshot.config.pool_of(chip);
  if (pool == nullptr || in.requester.running_lease ||
      pool->slice_template.value_or(template_name) == template_name)
    return std::nullopt;
  const std::string only = pool->slice_template.value_or("");
  return breaks_pool_rule(chip, *pool, fmt::format("which gives only {} slices", only),
                          fmt::format("set {}={}, or use another pool", template_variable, only));
}

std::optional<Refusal> check_pool_exclusive(const DecisionInputs& in, const ChipUse& use) {
  const Pool* pool = in.snapshot.config.pool_of(use.chip);
  if (pool == nullptr || pool->mode != PoolMode::exclusive || use.tenants.empty() || in.only_sees_chips() ||
      in.requester.running_lease) {
    return std::nullopt;
  }
  return breaks_pool_rule(
      use.chip, *pool, fmt::format("where a chip serves one container, and {} it", holders_hold(use.tenants)),
      "use another chip or auto, or stop that container", RefusalKind::no_room);
}

GrantedDevice device_in_pool(const DecisionInputs& in, int id) {
  const Request& request = in.request;
  GrantedDevice device{.id = id,
                       .compute_percent = request.compute_percent,
                       .weight = request.weight,
                       .priority = request.priority.value_or(Priority::normal)};
  const Pool* pool = in.snapshot.config.pool_of(chip_of(id));
  if (const GrantedDevice* running = in.running_grant(id)) {
    // A container's chips can differ in size and pool, so each keeps its own values unless they are changed.
    device.pool = running->pool;
    device.memory_limit = running->memory_limit;
    if (device.weight == 0) device.weight = running->weight;
    device.priority = request.priority.value_or(running->priority);
  } else if (pool != nullptr) {
    device.pool = pool->name;
    // A scheduler's own limiter and ours cannot both schedule one container.
    if (pool->mode == PoolMode::shared && !in.only_sees_chips() && !request.foreign_quota) {
      if (device.weight == 0) device.weight = pool->weight.value_or(0);
      device.priority = std::min(device.priority, pool->max_priority);
    }
  }
  if (device.weight == 0 && (request.priority || device.priority != Priority::normal))
    device.weight = default_weight;
  return device;
}

}  // namespace vnpu
