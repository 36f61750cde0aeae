#include "core/lease/lease.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/json_numbers.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/values/names.hpp"

namespace vnpu {

// These member names are the stored format. Later releases must read it, and new members must be optional.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Process, boot_id, pid_namespace, pid, start_time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Holder, process, is_container, cgroup_folder, cgroup_inode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GrantedDevice, id, memory_limit, compute_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignQuota, memory_bytes, compute_percent, enforcer)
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

// Calls `visit(object, key, member, default)` for each member that the first release did not write. Such a
// member is left out while it has its default.
template <class File, class AnyLease, class Visit>
void for_later_members(File& file, AnyLease& lease, const Visit& visit) {
  visit(file, "claims_every_chip", lease.claims_every_chip, false);
  visit(file, "named_pool", lease.named_pool, std::string());
  visit(file, "restart_key", lease.restart_key, std::string());
  visit(file, "name", lease.name, std::string());
  visit(file.at("holder"), "cgroup_top_inode", lease.holder.cgroup_top_inode, std::uint64_t{0});
  visit(file.at("holder"), "released", lease.holder.released, false);
  for (std::size_t index = 0; index < lease.devices.size(); ++index) {
    File& device = file.at("devices").at(index);
    visit(device, "weight", lease.devices[index].weight, 0);
    visit(device, "priority", lease.devices[index].priority, Priority::normal);
    visit(device, "pool", lease.devices[index].pool, std::string());
  }
}

// A call that got no answer is taken to be dead after four of its deadlines.
std::uint64_t seconds_until_settled(std::chrono::seconds driver_timeout) {
  return 1 + 4 * driver_timeout.count();
}

bool makes_sense(const Lease& lease) {
  const auto valid = [](const GrantedDevice& device) {
    return device.id >= 0 && device.id <= last_device_id && device.compute_percent >= 0 &&
           device.compute_percent <= 100 && device.weight >= 0 && device.weight <= max_weight &&
           device.priority <= Priority::high;
  };
  return lease.holder.process.pid > 0 && !lease.holder.process.boot_id.empty() &&
         std::ranges::all_of(lease.devices, valid) &&
         (!lease.slice || (is_slice_id(lease.slice->id) && lease.find(lease.slice->id) != nullptr));
}

}  // namespace

PendingCall PendingCall::starting_now(Process worker, std::chrono::seconds driver_timeout) {
  return {std::move(worker), seconds_since_boot() + seconds_until_settled(driver_timeout)};
}

std::uint64_t PendingCall::began_at(std::chrono::seconds driver_timeout) const {
  return settles_at - std::min(settles_at, seconds_until_settled(driver_timeout));
}

bool PendingCall::may_still_land() const {
  return worker.boot_id == current_boot_id() && (seconds_since_boot() < settles_at || !has_ended(worker));
}

std::string Lease::holder_name() const {
  if (pod) return printable(fmt::format("pod {}/{} ({})", pod->namespace_name, pod->name, pod->container));
  constexpr std::size_t engine_id_length = 64;
  const std::string id_shown =
      container.substr(0, container.size() == engine_id_length ? 12 : engine_id_length);
  return printable(name.empty() ? "container " + id_shown : fmt::format("container {} ({})", name, id_shown));
}

std::vector<int> Lease::device_ids() const { return ids_of(devices); }

std::vector<int> ids_of(const std::vector<GrantedDevice>& devices) {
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

std::string describe_devices(const std::vector<GrantedDevice>& devices,
                             const std::optional<std::string>& slice_template) {
  if (devices.empty()) return "nothing";
  const GrantedDevice& first = devices.front();
  const bool several = devices.size() > 1;
  std::string text = fmt::format("{}{} {}", is_slice_id(first.id) ? "slice" : "chip", several ? "s" : "",
                                 join(ids_of(devices)));
  if (slice_template) text += fmt::format(" ({}) of chip {}", printable(*slice_template), chip_of(first.id));
  std::vector<std::string> limits;
  if (first.memory_limit != 0) limits.push_back(format_bytes(first.memory_limit));
  if (first.compute_percent != 0) limits.push_back(fmt::format("{}% of the time", first.compute_percent));
  if (first.weight != 0) limits.push_back(fmt::format("weight {}", first.weight));
  if (first.priority != Priority::normal)
    limits.push_back(fmt::format("{} priority", name_of(first.priority)));
  if (!limits.empty()) text += fmt::format(" with {}{}", join(limits, " and "), several ? " each" : "");
  return text;
}

std::string describe_grant(const Lease& lease) {
  return describe_devices(lease.devices,
                          lease.slice ? std::optional(lease.slice->template_name) : std::nullopt);
}

std::string encode_lease(const Lease& lease) {
  Json file = lease;
  file["format"] = lease_format;
  if (lease.pod) file["pod"] = *lease.pod;
  if (lease.slice) file["slice"] = *lease.slice;
  if (lease.slice && lease.slice->pending) file["slice"]["pending"] = *lease.slice->pending;
  if (lease.foreign_quota) file["foreign_quota"] = *lease.foreign_quota;
  for_later_members(file, lease, [](Json& object, const char* key, const auto& value, const auto& usual) {
    if (value != usual) object[key] = value;
  });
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
    lease.foreign_quota = optional_member<ForeignQuota>(file, "foreign_quota");
    for_later_members(file, lease, [](const Json& object, const char* key, auto& value, const auto&) {
      if (const auto stored = object.find(key); stored != object.end()) stored->get_to(value);
    });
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
