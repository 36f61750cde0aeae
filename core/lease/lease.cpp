#include "core/lease/lease.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/json_numbers.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {

// These member names are the stored format. Later releases must read it, and new members must be optional.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Process, boot_id, pid_namespace, pid, start_time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Holder, process, is_container, cgroup_folder, cgroup_inode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GrantedDevice, id, memory_limit, compute_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PendingCall, worker, settles_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OwnedSlice, id, template_name, node_boot_id, node, chip_node, last_failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pod, namespace_name, name, uid, container)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EnvironmentEdits, set, library_path_front, library_path_back)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lease, id, holder, devices, privileged, automatic, scheduled,
                                   own_pid_namespace, container, runtime_root, created, environment)

namespace {

template <class Value>
std::optional<Value> optional_member(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

bool makes_sense(const Lease& lease) {
  const auto valid = [](const GrantedDevice& device) {
    return device.id >= 0 && device.id <= last_device_id && device.compute_percent >= 0 &&
           device.compute_percent <= 100;
  };
  return lease.holder.process.pid > 0 && !lease.holder.process.boot_id.empty() &&
         std::ranges::all_of(lease.devices, valid) &&
         (!lease.slice || (is_slice_id(lease.slice->id) && lease.find(lease.slice->id) != nullptr));
}

}  // namespace

bool PendingCall::may_still_land() const {
  return worker.boot_id == current_boot_id() && (seconds_since_boot() < settles_at || !has_ended(worker));
}

std::string Lease::holder_name() const {
  if (pod) return printable(fmt::format("pod {}/{} ({})", pod->namespace_name, pod->name, pod->container));
  constexpr std::size_t engine_id_length = 64;
  return "container " +
         printable(container.substr(0, container.size() == engine_id_length ? 12 : engine_id_length));
}

std::vector<int> Lease::device_ids() const {
  std::vector<int> ids(devices.size());
  std::ranges::transform(devices, ids.begin(), &GrantedDevice::id);
  return ids;
}

bool Lease::only_sees_chips() const {
  return privileged && !automatic && std::ranges::none_of(devices, &GrantedDevice::is_limited);
}

const GrantedDevice* Lease::find(int device) const {
  const auto found = std::ranges::find(devices, device, &GrantedDevice::id);
  return found == devices.end() ? nullptr : &*found;
}

std::string encode_lease(const Lease& lease) {
  Json file = lease;
  file["format"] = lease_format;
  if (lease.pod) file["pod"] = *lease.pod;
  if (lease.slice) file["slice"] = *lease.slice;
  if (lease.slice && lease.slice->pending) file["slice"]["pending"] = *lease.slice->pending;
  return dump_json(file);
}

Lease decode_lease(std::string_view text, std::string_view name) {
  const auto damaged = [&](std::string_view cause) {
    return Error(fmt::format("cannot read {}", name), cause, "run 'vnpuctl doctor'");
  };
  const Json file = parse_json(text, name);
  if (member(file, "format") != lease_format) throw damaged("it is not a lease in this release's format");
  if (holds_fraction(file)) throw damaged("a number in it is not whole");
  try {
    Lease lease = file;
    lease.pod = optional_member<Pod>(file, "pod");
    lease.slice = optional_member<OwnedSlice>(file, "slice");
    if (lease.slice) lease.slice->pending = optional_member<PendingCall>(file.at("slice"), "pending");
    if (!makes_sense(lease)) throw damaged("its holder or devices make no sense");
    return lease;
  } catch (const Json::exception& error) {
    throw damaged(error.what());
  }
}

bool is_newer_lease(std::string_view text) {
  try {
    const Json format = member(parse_json(text, "a lease"), "format");
    return format.is_number() && format > lease_format;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace vnpu
