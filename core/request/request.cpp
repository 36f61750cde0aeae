#include "core/request/request.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/request/plugin_answer.hpp"
#include "core/request/scheduled.hpp"
#include "core/request/soft_quota.hpp"
#include "core/request/spelling.hpp"

namespace vnpu {
namespace {

Setting variable_of(const Container& container, const std::string& name) {
  return {name, value_in(container.env, name)};
}

Setting annotation_of(const Container& container, std::string_view key) {
  const std::string bare = fmt::format("{}{}", annotation_prefix, key);
  if (container.pod) {
    const std::string addressed = fmt::format("{}.{}", bare, container.pod->container);
    if (Setting own{addressed, value_in(container.annotations, addressed)}; own.is_set()) return own;
    // A pod's annotations reach every sidecar, so there chips go to named containers only.
    if (key == "devices") return {bare, ""};
  }
  return {bare, value_in(container.annotations, bare)};
}

// The value of a variable and of its annotation, which must agree if both are set.
template <class Parse>
auto agreed_value(const Setting& variable, const Setting& annotation, const Parse& parse) {
  if (!annotation.is_set()) return parse(variable);
  auto value = parse(annotation);
  if (variable.is_set() && parse(variable) != value) {
    throw variable.refuse(fmt::format("the annotation {} says {}", annotation.name, quote(annotation.value)),
                          "set only one of them, or make them agree");
  }
  return value;
}

DeviceSelection parse_requested_devices(const Setting& setting) {
  if (setting.value.starts_with(refused_prefix)) {
    throw bad_request("the device plugin cannot serve this container",
                      setting.value.substr(refused_prefix.size()), "change resources.limits");
  }
  if (!setting.value.starts_with(granted_prefix)) return parse_devices(setting);
  DeviceSelection devices = parse_devices({setting.name, setting.value.substr(granted_prefix.size())});
  if (devices.kind != DeviceSelection::listed)
    throw setting.refuse("it names no chip", "write chip ids such as 0,2-3");
  return devices;
}

DeviceSelection named_selection(const Container& container) {
  return agreed_value(variable_of(container, devices_variable), annotation_of(container, "devices"),
                      parse_requested_devices);
}

// The vendor's runtime takes any value for yes. We take these for no, so that an image's value can be undone.
bool wants_engine_sockets(const Container& container) {
  if (!container.privileged) return false;
  const std::string word = lower(variable_of(container, "MOUNT_BY_RUNTIME_FOR_DP").tidy());
  return !word.empty() && word != "false" && word != "0" && word != "no" && word != "off";
}

struct Options {
  bool no_driver = false;
  bool is_virtual = false;
};

Options parse_options(const Setting& setting) {
  Options options;
  const std::string text = lower(setting.tidy());
  for (const std::string_view word : split(text, ",")) {
    if (word != "nodrv" && word != "virtual") {
      throw setting.refuse(fmt::format("{} is not an option", quote(word)), "write NODRV, VIRTUAL or both");
    }
    (word == "nodrv" ? options.no_driver : options.is_virtual) = true;
  }
  return options;
}

std::vector<std::string> parse_list_names(const Setting& setting) {
  constexpr std::size_t most_lists = 32;
  const std::string text = lower(setting.tidy());
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ",")) {
    // The characters that the vendor's runtime takes, less the slash.
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.~=:") != std::string_view::npos) {
      throw setting.refuse(fmt::format("{} is not a list name", quote(name)),
                           "write the name of a file in /etc/ascend-docker-runtime.d, without .list");
    }
    names.emplace_back(name);
  }
  if (names.size() > most_lists)
    throw setting.refuse(fmt::format("it names more than {} lists", most_lists), "name fewer");
  if (names.empty()) names.emplace_back("base");
  return names;
}

void read_mount_choices(const Container& container, Request& request) {
  request.mount_lists = parse_list_names(variable_of(container, mounts_variable));
  request.mount_unified_bus = !parse_flag(variable_of(container, "DISABLE_UB_MOUNT"));
  // Checked and then ignored: root's links are always followed, and a variable cannot make others safe.
  (void)parse_flag(variable_of(container, "ASCEND_ALLOW_LINK"));
}

// Both a compute cap and a weight are 0 while they are not set.
void lower_to(int& value, int most) { value = value == 0 ? most : std::min(value, most); }

void read_limits(const Container& container, Request& request) {
  for (const Setting& setting :
       {variable_of(container, memory_variable), annotation_of(container, "memory")}) {
    if (setting.is_set()) request.memory.push_back(parse_memory(setting));
  }
  for (const Setting& setting :
       {variable_of(container, compute_variable), annotation_of(container, "compute")}) {
    if (setting.is_set()) lower_to(request.compute_percent, parse_compute(setting));
  }
}

// An image can carry a variable, so of several weights or priorities the lowest holds, as with limits.
void read_sharing(const Container& container, Request& request) {
  for (const Setting& setting :
       {variable_of(container, weight_variable), annotation_of(container, "weight")}) {
    if (setting.is_set()) lower_to(request.weight, parse_weight(setting));
  }
  for (const Setting& setting :
       {variable_of(container, priority_variable), annotation_of(container, "priority")}) {
    if (setting.is_set())
      request.priority = std::min(request.priority.value_or(Priority::high), parse_priority(setting));
  }
  request.pool =
      agreed_value(variable_of(container, pool_variable), annotation_of(container, "pool"), parse_pool_name);
}

// An image can carry NPU_MEM_QUOTA. So a quota spares a limit from the sum of a chip's limits only where the
// quota is the one that applies, and outside Kubernetes only where no other limit was asked for.
void add_quota(const SoftQuota& quota, const Container& container, Request& request) {
  const auto applies = [&](const MemoryLimit& limit) {
    return request.memory.empty() ||
           (container.pod && std::ranges::all_of(request.memory, [&](const MemoryLimit& own) {
              return limit.is_within(own);
            }));
  };
  request.memory_by_scheduler |= std::ranges::any_of(quota.memory, applies);
  request.memory.insert(request.memory.end(), quota.memory.begin(), quota.memory.end());
  if (quota.compute_percent != 0) {
    lower_to(request.compute_percent, quota.compute_percent);
    request.compute_by_scheduler |= request.compute_percent == quota.compute_percent;
  }
  if (quota.weight == 0) return;
  lower_to(request.weight, quota.weight);
  if (request.priority == Priority::high) {
    throw bad_request(
        "cannot give this container a high priority",
        "its scheduler gave it a share of the chip, and it would take its neighbours' shares too",
        fmt::format("unset {}", priority_variable));
  }
}

void take_assignment(const Assignment& assigned, const Container& container, Request& request) {
  if (!assigned.slice_template.empty() && !request.slice_template.empty() &&
      request.slice_template != assigned.slice_template) {
    throw bad_request(fmt::format("cannot use the template {}", quote(request.slice_template)),
                      fmt::format("the scheduler assigned {}", quote(assigned.slice_template)),
                      "leave the template unset");
  }
  request.devices = {.kind = DeviceSelection::listed, .ids = assigned.ids};
  request.die_ids = assigned.die_ids;
  request.from_annotation_of_pod = true;
  if (!assigned.slice_template.empty()) request.slice_template = assigned.slice_template;
  add_quota(assigned.quota, container, request);
}

void check_template_has_one_chip(const Request& request) {
  const DeviceSelection& devices = request.devices;
  const std::string what = fmt::format("cannot make the slice {}", quote(request.slice_template));
  if (devices.names_slices()) {
    throw bad_request(what, fmt::format("device {} is a slice already", devices.ids.front()),
                      fmt::format("name a chip below 100, or unset {}", template_variable));
  }
  if (devices.kind == DeviceSelection::all ||
      devices.ids.size() + request.die_ids.size() + devices.count != 1) {
    throw bad_request(what, "a slice is part of one chip, and several are named",
                      fmt::format("put one chip id, or auto, in {}", devices_variable));
  }
}

void check_slice_confines(const Request& request, const Container& container) {
  constexpr std::string_view what = "cannot give this container a slice";
  if (request.compute_percent != 0) {
    throw bad_request(what, "it also has a compute cap, and a slice has its own cores",
                      fmt::format("unset {}", compute_variable));
  }
  if (request.shares_by_weight()) {
    throw bad_request(what, "it also has a weight or a priority, and a slice has its own cores",
                      fmt::format("unset {} and {}", weight_variable, priority_variable));
  }
  if (container.privileged) {
    throw bad_request(what, "it is privileged, so the driver would show it every whole chip",
                      "drop --privileged");
  }
  if (container.has_every_capability) {
    throw bad_request(what, "it has every capability, so the driver could show it every whole chip",
                      "replace --cap-add=ALL with those that it needs");
  }
  if (container.binds_dev()) {
    throw bad_request(what, "its /dev is a mount of the host's, so the slice would not confine it",
                      "drop the mount of /dev");
  }
  if (container.allows_every_device) {
    throw bad_request(what, "a device cgroup rule lets it open every whole chip",
                      "drop that rule, or give it the major number of the devices that it is for");
  }
  for (const OwnDevice& device : request.own_devices) {
    if (is_slice_id(device.id)) continue;
    throw bad_request(
        what, fmt::format("it also has the whole chip {}", device.id),
        fmt::format("drop the {}, and name the chip in {} only",
                    device.path.empty() ? "device cgroup rule" : "--device or -v of " + device.path,
                    devices_variable));
  }
}

// The loader takes LD_PRELOAD before /etc/ld.so.preload, so a library named there would answer before ours.
void check_nothing_precedes_limiter(const Request& request, const Container& container) {
  const std::string preload = value_in(container.env, "LD_PRELOAD");
  const bool limits_time = request.compute_percent != 0 || request.shares_by_weight();
  for (const std::string_view library : split(preload, ": ")) {
    const std::string name = base_name(library);
    if ((request.limits_memory() && name.starts_with("libascend_hal.so")) ||
        (limits_time && (name.starts_with("libruntime.so") || name.starts_with("libacl_rt_impl.so")))) {
      throw bad_request(
          "cannot enforce the limit",
          fmt::format("LD_PRELOAD names {}, which would be called in place of the limiter", quote(name)),
          "take it out of LD_PRELOAD");
    }
  }
}

// The rule has no device number, so the chips of such a container are not among its own devices.
bool opens_all_of_dev(const Container& container) {
  return !container.privileged && container.allows_every_device && container.binds_dev();
}

// The chips came with the spec, from --device, CDI or a device plugin, and only a limit or a slice is asked
// of us.
DeviceSelection own_selection(const Container& container, const std::vector<OwnDevice>& own) {
  if (opens_all_of_dev(container)) {
    throw bad_request("cannot apply the limit, template or pool",
                      "the container may open all of the host's /dev, and names none of the chips there",
                      fmt::format("name the chips in {}", devices_variable));
  }
  DeviceSelection devices{.kind = DeviceSelection::listed};
  for (const OwnDevice& device : own) {
    if (devices.ids.empty() || devices.ids.back() != device.id) devices.ids.push_back(device.id);
  }
  if (container.privileged || is_slice_id(devices.ids.front()) != is_slice_id(devices.ids.back())) {
    throw bad_request("cannot apply the limit, template or pool",
                      container.privileged
                          ? "the container is privileged, and names none of the chips that it sees"
                          : "the container's devices mix chips with slices",
                      fmt::format("name the chips in {}", devices_variable));
  }
  return devices;
}

// Whether a container that names no device may still have a limit to apply. With no chip at all, limits are
// ignored, since images carry them. A container that has every chip can say that it wants none. An empty
// value does not say so, because that is what an unset shell variable leaves.
bool may_limit_own_devices(const Container& container, const RequestFacts& facts) {
  const bool has_every_chip = container.privileged || opens_all_of_dev(container);
  if (has_every_chip &&
      (variable_of(container, devices_variable).is_set() || annotation_of(container, "devices").is_set()))
    return false;
  return (!facts.own_devices.empty() || opens_all_of_dev(container)) && may_ask_for_limits(container);
}

}  // namespace

std::uint64_t Request::memory_on(std::uint64_t device_bytes) const {
  std::uint64_t smallest = 0;
  for (const MemoryLimit& limit : memory) {
    // Never 0, which would read as no limit.
    const std::uint64_t bytes = std::max<std::uint64_t>(limit.on_device(device_bytes), 1);
    if (smallest == 0 || bytes < smallest) smallest = bytes;
  }
  return smallest;
}

bool names_devices(const Container& container) {
  return !container.sandbox && named_selection(container).kind != DeviceSelection::none;
}

bool variable_holds_ids(const Container& container) {
  const Setting written = variable_of(container, devices_variable);
  return !written.value.starts_with(granted_prefix) &&
         parse_requested_devices(written).kind == DeviceSelection::listed;
}

Request parse_request(const Container& container, const RequestFacts& facts) {
  if (container.sandbox) return {};
  check_spelling_of_devices(container);
  Request request{.devices = named_selection(container),
                  .granted_by_plugin = value_in(container.env, devices_variable).starts_with(granted_prefix),
                  .own_devices = facts.own_devices,
                  .engine_sockets = wants_engine_sockets(container)};
  if (!request.wants_npu() && !may_limit_own_devices(container, facts)) return request;

  request.advice = check_spelling_of_options(container);
  const Setting option_setting = variable_of(container, options_variable);
  const Options options = parse_options(option_setting);
  request.mount_driver = !options.no_driver;
  const bool has_slices = request.wants_npu()
                              ? request.devices.names_slices()
                              : !facts.own_devices.empty() && is_slice_id(facts.own_devices.front().id);
  if (!options.is_virtual || !has_slices) {
    request.slice_template = agreed_value(variable_of(container, template_variable),
                                          annotation_of(container, "template"), parse_template);
  }
  read_limits(container, request);
  read_sharing(container, request);
  if (request.devices.kind == DeviceSelection::scheduled)
    take_assignment(read_assignment(container.annotations), container, request);
  add_quota(unenforced_quota(container, facts), container, request);
  request.foreign_quota = foreign_quota(container, facts);
  if (!request.wants_npu()) {
    if (!request.needs_limiter() && request.slice_template.empty() && request.pool.empty()) return request;
    request.devices = own_selection(container, facts.own_devices);
  }

  if (options.is_virtual && !has_slices) {
    throw option_setting.refuse("VIRTUAL attaches existing slices, whose ids start at 100",
                                fmt::format("name such an id in {}, or drop VIRTUAL", devices_variable));
  }
  read_mount_choices(container, request);
  check_nothing_precedes_limiter(request, container);
  if (!request.slice_template.empty()) check_template_has_one_chip(request);
  if (request.wants_slice()) check_slice_confines(request, container);
  return request;
}

}  // namespace vnpu
