#include "device-plugin/model/unused_grants.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device-plugin/model/resource.hpp"

namespace vnpu::plugin {
namespace {

constexpr std::chrono::seconds usual_start_time(20);

bool has_started(const Holding& holding, const std::vector<Lease>& leases) {
  return std::ranges::any_of(leases, [&](const Lease& lease) {
    return lease.pod && lease.pod->container == holding.container &&
           lease.pod->namespace_name + "/" + lease.pod->name == holding.pod;
  });
}

}  // namespace

std::vector<std::string> UnusedGrants::update(const std::vector<Holding>& holdings,
                                              const std::vector<Lease>& leases, Time now) {
  std::vector<std::string> lines;
  std::map<std::string, std::optional<Time>> still_held;
  for (const Holding& holding : holdings) {
    if (!holding.resource.starts_with(resource_prefix)) continue;
    const std::string name = fmt::format("pod {} ({}) holds {} of {}", holding.pod, holding.container,
                                         holding.ids.size(), holding.resource);
    std::optional<Time> since = waiting_since_.try_emplace(name, now).first->second;
    if (since && has_started(holding, leases)) since.reset();
    if (since && now - *since >= usual_start_time) {
      lines.push_back(name +
                      " but has not started through vnpu-runtime; if it is running, it has no NPU and needs "
                      "'runtimeClassName: ascend'");
      since.reset();
    }
    still_held[name] = since;
  }
  waiting_since_ = std::move(still_held);
  return lines;
}

}  // namespace vnpu::plugin
