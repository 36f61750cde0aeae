#include "core/authorize/strict_mode.hpp"

#include <algorithm>
#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/preload_file.hpp"
#include "core/discover/read_request.hpp"
#include "core/driver/device_nodes.hpp"

namespace vnpu {
namespace {

Error beyond_grant(std::string_view cause, std::string_view fix) {
  return {R"(cannot give this pod NPUs ("allocation" is "kubelet"))", cause, fix, RefusalKind::not_allowed};
}

void agree_on(std::string& known, std::string_view claimed) {
  if (!known.empty() && known != claimed) {
    throw beyond_grant(
        fmt::format("its mounts and annotations name both {} and {}, so its grant cannot be looked up",
                    quote(known), quote(claimed)),
        "drop the hostPath volume that lies in the directory of another pod or container");
  }
  known = claimed;
}

// kubelet mounts pods/UID/containers/NAME/FILE as the termination log, also under Docker, which passes no
// annotations. A pod's author can add such a mount with hostPath, and can word annotations under CRI-O, but
// cannot take kubelet's own mount away. So all of them must agree.
std::optional<Pod> identify_pod(const Container& container, const std::string& kubelet_root) {
  const std::string pods = kubelet_root + "/pods/";
  const std::string real_pods = real_path(kubelet_root).value_or(kubelet_root) + "/pods/";
  std::optional<Pod> pod = container.pod;
  for (const Mount& mount : container.mounts) {
    const std::string source = clean_path(mount.source);
    const std::string& prefix = source.starts_with(pods) ? pods : real_pods;
    if (!source.starts_with(prefix)) continue;
    const auto parts = split(std::string_view(source).substr(prefix.size()), "/");
    if (!pod) pod.emplace();
    if (!parts.empty()) agree_on(pod->uid, parts[0]);
    if (parts.size() == 4 && parts[1] == "containers") agree_on(pod->container, parts[2]);
  }
  return pod;
}

// Whether the container's file at this path is the one that the device plugin mounted there.
bool comes_from_plugin(const std::string& path, const Container& container, const Container& as_granted) {
  const Mount* mounted = container.mount_holding(path);
  const Mount* granted = as_granted.mount_holding(path);
  if (mounted == nullptr || granted == nullptr || !mounted->is_bind()) return false;
  // Engines resolve the links in a mount's source.
  const auto resolved = [](const Mount& mount) { return real_path(mount.source).value_or(mount.source); };
  return mounted->destination == granted->destination && resolved(*mounted) == resolved(*granted);
}

// A pod cannot write device rules, so the chips that those allow were given to it too, as by a DRA driver.
std::vector<OwnDevice> granted_devices(const RequestFacts& facts, const PluginGrant& grant) {
  std::vector<OwnDevice> devices = facts.own_devices;
  std::erase_if(devices, [](const OwnDevice& device) { return !device.allowed; });
  for (const std::string& path : grant.host_devices) {
    if (const auto id = device_id_of(path)) devices.push_back({*id, path});
  }
  std::ranges::stable_sort(devices, {}, &OwnDevice::id);
  return devices;
}

void check_devices_granted(const Request& request, const Request& granted) {
  std::set<int> ids(granted.devices.ids.begin(), granted.devices.ids.end());
  for (const OwnDevice& device : granted.own_devices) ids.insert(device.id);
  if ((ids.empty() && !granted.wants_npu()) || (request.granted_by_plugin && !granted.granted_by_plugin)) {
    throw beyond_grant(
        "no device plugin granted this container an NPU",
        fmt::format("request one under resources.limits, or set {} to none", devices_variable));
  }
  const bool listed = !request.devices.ids.empty() && std::ranges::includes(ids, request.devices.ids);
  if (listed || (request.die_ids.empty() && request.devices == granted.devices)) return;
  throw beyond_grant(fmt::format("it asks for {}, but was granted {}",
                                 request.devices.ids.empty() ? "other chips" : join(request.devices.ids),
                                 join(std::vector(ids.begin(), ids.end()))),
                     fmt::format("do not set {} in the pod", devices_variable));
}

void check_template_granted(const Request& request, const Request& granted) {
  const std::string fix = fmt::format("do not set {} in the pod", template_variable);
  if (!granted.slice_template.empty() && request.slice_template != granted.slice_template) {
    throw beyond_grant(
        fmt::format("it was granted the template {}, not {}", granted.slice_template,
                    request.slice_template.empty() ? "the whole chip" : request.slice_template),
        fix);
  }
  // A slice would divide the chip, and so shut out the pods that were granted the rest of it.
  if (granted.needs_limiter() && granted.slice_template.empty() && !request.slice_template.empty())
    throw beyond_grant("it was granted a share of a chip, not a slice", fix);
}

void check_limits_granted(const Request& request, const Request& granted) {
  for (const MemoryLimit& most : granted.memory) {
    if (std::ranges::none_of(request.memory,
                             [&](const MemoryLimit& limit) { return limit.is_within(most); })) {
      throw beyond_grant("its memory quota is above the one that it was granted",
                         fmt::format("do not set {} or {} in the pod", quota_variable, memory_variable));
    }
  }
  if (granted.compute_percent != 0 &&
      (request.compute_percent == 0 || request.compute_percent > granted.compute_percent)) {
    throw beyond_grant(fmt::format("it was granted {}% of the chip's time", granted.compute_percent),
                       fmt::format("do not set {} in the pod", compute_variable));
  }
}

// Our own device plugin leaves the weight to the pod, and the highest priority to the pool. The shares that
// other plugins grant are meant to be equal to their neighbours'.
void check_share_granted(const Request& request, const Request& granted) {
  if (!granted.needs_limiter() || (granted.granted_by_plugin && !granted.shares_by_weight())) return;
  const int most = granted.weight != 0 ? granted.weight : default_weight;
  if (request.weight > most || (granted.weight != 0 && request.weight == 0) ||
      request.priority.value_or(Priority::normal) > granted.priority.value_or(Priority::normal)) {
    throw beyond_grant("its weight or priority is above that of the share that it was granted",
                       fmt::format("do not set {} or {} in the pod", weight_variable, priority_variable));
  }
}

}  // namespace

Request authorize_by_grant(const Container& container, RequestFacts facts, const PluginGrant& grant) {
  if (grant.names_devices_twice) {
    throw beyond_grant(fmt::format("two of its resources set {}, and one would be lost", devices_variable),
                       "ask for one NPU resource in a container");
  }
  const Container as_granted{.env = grant.env, .annotations = grant.annotations, .mounts = grant.mounts};
  const RequestFacts granted_facts{.npu_info = read_npu_info(as_granted),
                                   .own_devices = granted_devices(facts, grant)};
  // Without a limiter among the facts, every quota reads as a limit, whoever will enforce it.
  Request asked = parse_request(container, {.npu_info = facts.npu_info, .own_devices = facts.own_devices});
  if (!asked.wants_npu() && std::ranges::none_of(facts.own_devices, &OwnDevice::allowed)) return asked;
  const Request granted = parse_request(as_granted, granted_facts);

  if (asked.wants_npu()) check_devices_granted(asked, granted);
  if (granted_facts.npu_info && !comes_from_plugin(npu_info_file, container, as_granted)) {
    throw beyond_grant("a mount of its own replaces the file that holds its quota",
                       fmt::format("do not mount anything at {} in the pod", parent_path(npu_info_file)));
  }
  check_template_granted(asked, granted);
  check_limits_granted(asked, granted);
  check_share_granted(asked, granted);

  // A pod can mount an empty file as its limiter.
  const bool preload_granted = comes_from_plugin(preload_file, container, as_granted);
  facts.hami_limiter_loads &= preload_granted && comes_from_plugin(hami_limiter_file, container, as_granted);
  facts.vcann_limiter_loads &=
      preload_granted && comes_from_plugin(vcann_limiter_file, container, as_granted);
  Request request = parse_request(container, facts);
  request.granted_by_plugin = granted.granted_by_plugin;
  return request;
}

Request authorize(const Container& container, const Request& request, const Config& config) {
  if (config.allocation != Allocation::kubelet || container.privileged) return request;
  const auto pod = identify_pod(container, config.kubelet_root);
  if (!pod) return request;
  return authorize_by_grant(container, find_request_facts(container),
                            read_plugin_grant(config.kubelet_root, *pod));
}

}  // namespace vnpu
