#include "core/request/scheduled.hpp"

#include <algorithm>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_annotation_bytes = 64 << 10;
constexpr std::string_view check_scheduler = "check the scheduler that wrote it";
constexpr std::string_view use_plugin =
    "give NPUs to one container of the pod, or run the scheduler's device plugin";

Json parse_annotation(const Setting& annotation) {
  if (annotation.value.size() > max_annotation_bytes)
    throw annotation.refuse("it is longer than 64 KiB", check_scheduler);
  try {
    return parse_json(annotation.value, "the annotation " + quote(annotation.name));
  } catch (const Error& error) {
    throw bad_request(error.refusal().what, error.refusal().cause, error.fix());
  }
}

// Schedulers write numbers with and without quotes.
Setting field_of(const Setting& annotation, const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  return {fmt::format("{} in {}", key, annotation.name),
          value.is_string() || value.is_null() ? text_member(object, key) : dump_json(value)};
}

std::vector<int> assigned_chips(const Setting& setting) {
  const DeviceSelection devices = parse_devices(setting);
  if (devices.kind != DeviceSelection::listed || devices.names_slices())
    throw setting.refuse("it names no chips", check_scheduler);
  return devices.ids;
}

void add_koordinator_memory(const Setting& annotation, const Json& resources, SoftQuota& quota) {
  const Setting ratio = field_of(annotation, resources, "koordinator.sh/gpu-memory-ratio");
  const Setting amount = field_of(annotation, resources, "koordinator.sh/gpu-memory");
  if (ratio.tidy() == "100") return;  // A whole chip.
  if (amount.is_set()) {
    quota.memory.push_back(parse_memory({amount.name, fmt::format("{}b", parse_quantity(amount))}));
  } else if (ratio.is_set()) {
    quota.memory.push_back(parse_memory({ratio.name, ratio.value + "%"}));
  }
}

Assignment from_koordinator(const Setting& annotation) {
  Assignment assigned;
  std::vector<std::string> minors;
  const Json allocated = parse_annotation(annotation);
  for (const Json& device : member(allocated, "gpu")) {
    minors.push_back(field_of(annotation, device, "minor").value);
    const std::string name =
        parse_template(field_of(annotation, member(device, "extension"), "gpuSharedResourceTemplate"));
    if (name.empty()) add_koordinator_memory(annotation, member(device, "resources"), assigned.quota);
    if (!name.empty()) assigned.slice_template = name;
  }
  assigned.ids = assigned_chips({annotation.name, join(minors)});
  return assigned;
}

// HAMi lists a pod's devices with no container names. Its positional annotation tells whether they are one's.
void check_hami_has_one_container(const Setting& annotation, std::size_t devices,
                                  const StringMap& annotations) {
  const std::string key =
      fmt::format("hami.io/{}-devices-allocated", annotation.name.substr(annotation.name.find('/') + 1));
  const std::string slots = value_in(annotations, key);
  const auto containers =
      std::ranges::count_if(split(slots, ";"), [](std::string_view slot) { return !slot.starts_with(','); });
  if (containers > 1) {
    throw annotation.refuse(
        fmt::format("it covers {} containers and does not say which is this one", containers), use_plugin);
  }
  if (containers == 0 && devices > 1) {
    throw annotation.refuse(fmt::format("without {} its devices cannot be tied to one container", key),
                            "let the engine pass hami.io/* annotations on");
  }
}

Assignment from_hami(const Setting& annotation, const StringMap& annotations) {
  Assignment assigned;
  // In hard mode "memory" only restates the size of the template or chip.
  const bool soft = value_in(annotations, "huawei.com/vnpu-mode") == "hami-core";
  for (const Json& device : parse_annotation(annotation)) {
    const std::string die_id = text_member(device, "UUID");
    if (die_id.empty()) continue;  // HAMi 2.5's placeholder for a container without NPUs.
    assigned.die_ids.push_back(die_id);
    const std::string name = parse_template(field_of(annotation, device, "temp"));
    const Setting memory = field_of(annotation, device, "memory");
    if (!soft && !name.empty()) assigned.slice_template = name;
    if (soft && memory.is_set()) assigned.quota.memory.push_back(parse_memory(memory));
  }
  if (assigned.die_ids.empty()) throw annotation.refuse("it names no chips", check_scheduler);
  check_hami_has_one_container(annotation, assigned.die_ids.size(), annotations);
  return assigned;
}

// "2-vir04_3c" for a slice, "0,1" for whole chips.
Assignment from_npu_core(const Setting& annotation) {
  const std::size_t dash = annotation.value.find("-vir");
  Assignment assigned{.ids = assigned_chips({annotation.name, annotation.value.substr(0, dash)})};
  if (dash != std::string::npos)
    assigned.slice_template = parse_template({annotation.name, annotation.value.substr(dash + 1)});
  return assigned;
}

Assignment from_volcano(const Setting& annotation, const StringMap& annotations) {
  const auto soft_share = [&](std::string_view key) {
    const std::string name = fmt::format("huawei.com/scheduler.softShareDev.{}", key);
    return Setting{name, value_in(annotations, name)};
  };
  Assignment assigned{.ids = assigned_chips(annotation)};
  if (soft_share("hbmQuota").is_set()) assigned.quota.memory.push_back(parse_memory(soft_share("hbmQuota")));
  add_core_quota(soft_share("policy"), soft_share("aicoreQuota"), assigned.quota);
  return assigned;
}

// Keys named after a resource: huawei.com/npu, huawei.com/Ascend910B3. Not huawei.com/AscendReal.
std::vector<Setting> resource_annotations(const StringMap& annotations) {
  constexpr std::string_view prefix = "huawei.com/Ascend";
  std::vector<Setting> found;
  for (const auto& [key, value] : annotations) {
    const bool named = key.starts_with(prefix) && parse_unsigned(key.substr(prefix.size(), 3));
    if ((named || key == "huawei.com/npu") && !trim(value).empty()) found.push_back({key, value});
  }
  return found;
}

}  // namespace

Assignment read_assignment(const StringMap& annotations) {
  // Koordinator also writes Volcano's keys, with less in them, so its own comes first.
  constexpr const char* koordinator = "scheduling.koordinator.sh/device-allocated";
  constexpr const char* npu_core = "huawei.com/npu-core";
  if (annotations.contains(koordinator)) return from_koordinator({koordinator, annotations.at(koordinator)});
  if (annotations.contains(npu_core)) return from_npu_core({npu_core, annotations.at(npu_core)});

  const std::vector<Setting> found = resource_annotations(annotations);
  if (found.empty()) {
    throw bad_request(
        "cannot use 'scheduled'", "the container has no annotation from Koordinator, Volcano or HAMi",
        "let the engine pass huawei.com/*, hami.io/* and scheduling.koordinator.sh/* on, as 'vnpuctl "
        "configure' does");
  }
  if (found.size() > 1) {
    throw found[0].refuse(
        fmt::format("{} also assigns chips, and neither names a container", quote(found[1].name)),
        use_plugin);
  }
  // Under the same key HAMi writes JSON, and Volcano a list of names.
  return trim(found[0].value).starts_with('[') ? from_hami(found[0], annotations)
                                               : from_volcano(found[0], annotations);
}

}  // namespace vnpu
