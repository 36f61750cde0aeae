#include "core/discover/read_request.hpp"

#include <sys/sysmacros.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"
#include "core/base/text.hpp"
#include "core/discover/preload_file.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/request/spelling.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_npu_info_bytes = 16 << 10;

bool binds_a_device(const Mount& mount) { return mount.source.starts_with("/dev/") && mount.is_bind(); }

bool may_have_own_devices(const Container& container) {
  // Engines give every container rules for /dev/null, terminals and the like, whose majors are fixed.
  const auto could_be_a_chip = [](const DeviceRule& rule) { return rule.major > 10 && rule.major != 136; };
  return container.privileged || !container.char_devices.empty() ||
         std::ranges::any_of(container.device_rules, could_be_a_chip) ||
         std::ranges::any_of(container.mounts, binds_a_device);
}

// People give one chip's device node another chip's name, so only its number tells which chip it is.
std::vector<OwnDevice> find_own_devices(const Container& container) {
  if (!may_have_own_devices(container)) return {};
  std::vector<SpecDevice> given = container.char_devices;
  for (const Mount& mount : container.mounts) {
    const auto source = binds_a_device(mount) ? stat_path(mount.source) : std::nullopt;
    if (source && S_ISCHR(source->st_mode))
      given.push_back({mount.destination, major(source->st_rdev), minor(source->st_rdev)});
  }

  const DeviceNodes nodes = list_device_nodes("/dev");
  std::vector<int> ids = nodes.chips;
  ids.insert(ids.end(), nodes.slices.begin(), nodes.slices.end());
  std::vector<OwnDevice> own;
  for (const int id : ids) {
    const auto node = stat_path("/dev/" + node_name(id));
    if (!node || !S_ISCHR(node->st_mode)) continue;
    const bool allowed =
        container.privileged || std::ranges::any_of(container.device_rules, [&](const DeviceRule& rule) {
          return makedev(rule.major, rule.minor.value_or(minor(node->st_rdev))) == node->st_rdev;
        });
    const std::size_t before = own.size();
    for (const SpecDevice& device : given) {
      if (makedev(device.major, device.minor) == node->st_rdev) own.push_back({id, device.path, allowed});
    }
    if (allowed && own.size() == before) own.push_back({.id = id});
  }
  return own;
}

}  // namespace

std::optional<std::string> read_npu_info(const Container& container) {
  const Mount* mount = container.mount_holding(npu_info_file);
  if (mount == nullptr || !mount->is_bind()) return std::nullopt;
  if (mount->destination == npu_info_file) return RootDir("/").read(mount->source, max_npu_info_bytes);
  if (mount->destination != parent_path(npu_info_file)) return std::nullopt;
  return RootDir(mount->source).read(base_name(npu_info_file), max_npu_info_bytes);
}

RequestFacts find_request_facts(const Container& container) {
  RequestFacts facts{.own_devices = find_own_devices(container)};
  if (facts.own_devices.empty() && !names_devices(container)) return facts;
  facts.npu_info = read_npu_info(container);
  facts.hami_limiter_loads = mounts_preloaded_library(container, hami_limiter_file);
  facts.vcann_limiter_loads = mounts_preloaded_library(container, vcann_limiter_file);
  return facts;
}

Request read_request(const Container& container) {
  // A pod can empty a granted quota's variable or cover its file, but cannot remove either. So strict mode
  // still sees every container that has a quota on its own devices.
  const bool needs_facts =
      names_devices(container) || (may_have_own_devices(container) && may_ask_for_limits(container));
  return parse_request(container, needs_facts ? find_request_facts(container) : RequestFacts());
}

}  // namespace vnpu
