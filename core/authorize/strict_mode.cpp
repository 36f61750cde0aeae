#include "core/authorize/strict_mode.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/mounted_file.hpp"
#include "core/discover/read_request.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/request/soft_quota.hpp"

namespace vnpu {
namespace {

Error beyond_grant(std::string_view cause, std::string_view fix) {
  return {R"(cannot give this pod NPUs ("allocation" is "kubelet"))", cause, fix, RefusalKind::not_allowed};
}

// kubelet mounts pods/UID/containers/NAME/FILE as the termination log. Unlike annotations under CRI-O, a
// pod's author cannot word that, and it is there under Docker too, which passes no annotations.
std::optional<Pod> identify_pod(const Container& container, const std::string& kubelet_root) {
  const std::string pods = kubelet_root + "/pods/";
  const std::string real_pods = real_path(kubelet_root).value_or(kubelet_root) + "/pods/";
  std::optional<Pod> pod = container.pod;
  for (const Mount& mount : container.mounts) {
    const std::string& prefix = mount.source.starts_with(pods) ? pods : real_pods;
    if (!mount.source.starts_with(prefix)) continue;
    const auto parts = split(std::string_view(mount.source).substr(prefix.size()), "/");
    if (parts.size() == 4 && parts[1] == "containers") {
      return Pod{.uid = std::string(parts[0]), .container = std::string(parts[2])};
    }
    if (!pod) pod.emplace();
  }
  return pod;
}

std::vector<int> granted_ids(const Request& granted, const PluginGrant& grant) {
  std::vector<int> ids = granted.devices.ids;
  for (const std::string& path : grant.host_devices) {
    if (const auto id = device_id_of(path)) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

void check_devices_granted(const Request& request, const Request& granted, const std::vector<int>& ids) {
  if (ids.empty() && !granted.wants_npu()) {
    throw beyond_grant(
        "no device plugin granted this container an NPU",
        fmt::format("request one under resources.limits, or set {} to none", devices_variable));
  }
  const bool listed = !request.devices.ids.empty() && std::ranges::includes(ids, request.devices.ids);
  if (listed || (request.die_ids.empty() && request.devices == granted.devices)) return;
  throw beyond_grant(
      fmt::format("it asks for {}, but was granted {}",
                  request.devices.ids.empty() ? "other chips" : join(request.devices.ids), join(ids)),
      fmt::format("do not set {} in the pod", devices_variable));
}

bool is_no_larger(const MemoryLimit& limit, const MemoryLimit& granted) {
  return limit.bytes <= granted.bytes && limit.millionths <= granted.millionths;
}

void check_limits_granted(const Request& request, const Request& granted, const Container& container) {
  if (!granted.is_limited()) return;
  // A scheduler's own limiter, when mounted, reads its quota from the pod's file or environment.
  const auto npu_info = find_request_facts(container).npu_info;
  const SoftQuota own = npu_info ? parse_npu_info(*npu_info) : SoftQuota();
  std::vector<MemoryLimit> limits = request.memory;
  limits.insert(limits.end(), own.memory.begin(), own.memory.end());
  if (const Setting quota{quota_variable, value_in(container.env, quota_variable)}; quota.is_set()) {
    if (parse_unsigned(quota.value)) limits.push_back(parse_memory(quota));
  }
  for (const MemoryLimit& most : granted.memory) {
    if (std::ranges::none_of(limits, [&](const MemoryLimit& limit) { return is_no_larger(limit, most); })) {
      throw beyond_grant("its memory quota is above the one that it was granted",
                         fmt::format("do not set {} or mount npu_info.config in the pod", quota_variable));
    }
  }
  const auto is_within_cap = [&](int percent) { return percent != 0 && percent <= granted.compute_percent; };
  if (granted.compute_percent != 0 && !is_within_cap(request.compute_percent) &&
      !is_within_cap(own.compute_percent)) {
    throw beyond_grant(fmt::format("it was granted {}% of the chip's time", granted.compute_percent),
                       fmt::format("do not set {} or mount npu_info.config in the pod", compute_variable));
  }
}

}  // namespace

void check_within_grant(const Request& request, const Container& container, const PluginGrant& grant) {
  // Without the preload file, every quota reads as a limit, whoever will enforce it.
  Container as_granted{.env = grant.env, .annotations = grant.annotations, .mounts = grant.mounts};
  std::erase_if(as_granted.mounts, [](const Mount& mount) { return mount.destination == preload_file; });
  const Request granted = read_request(as_granted);
  check_devices_granted(request, granted, granted_ids(granted, grant));
  if (!granted.slice_template.empty() && request.slice_template != granted.slice_template) {
    throw beyond_grant(
        fmt::format("it was granted the template {}, not {}", granted.slice_template,
                    request.slice_template.empty() ? "the whole chip" : request.slice_template),
        fmt::format("do not set {} in the pod", template_variable));
  }
  // A slice would divide the chip, and so shut out the pods that were granted the rest of it.
  if (granted.is_limited() && granted.slice_template.empty() && !request.slice_template.empty()) {
    throw beyond_grant("it was granted a share of a chip, not a slice",
                       fmt::format("do not set {} in the pod", template_variable));
  }
  check_limits_granted(request, granted, container);
}

void authorize(const Container& container, const Request& request, const Config& config) {
  if (config.allocation != Allocation::kubelet || container.privileged) return;
  if (const auto pod = identify_pod(container, config.kubelet_root))
    check_within_grant(request, container, read_plugin_grant(config.kubelet_root, *pod));
}

}  // namespace vnpu
