// DCMI: slices, share mode and the host-wide switches.
#include <cmath>

#include "abi/dcmi.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim::handlers {
namespace {

bool is_administrator(const Call& call) { return call.caller.root && call.caller.exempt; }

bool may_slice(const Call& call) {
  const bool vm_forbids = call.machine.settings.virtual_machine && call.model().family != Family::ascend310p;
  return is_administrator(call) && !vm_forbids;
}

bool may_share(const Call& call) { return is_administrator(call) && !call.machine.settings.virtual_machine; }

int set_switch(bool& setting, std::int64_t value) {
  if (value != 0 && value != 1) return dcmi::kInvalidParameter;
  setting = value == 1;
  return dcmi::kOk;
}

dcmi::ComputingResource computing_of(const Template& shape) {
  return {.aic = static_cast<float>(shape.cores),
          .memory_size = static_cast<std::uint64_t>(shape.memory_mib),
          .device_aicpu = static_cast<std::uint16_t>(shape.cpus)};
}

dcmi::MediaResource media_of(const Template& shape) {
  const float part = static_cast<float>(shape.media_percent) / 100;
  return {.jpegd = 16 * part, .jpege = 8 * part, .vpc = 12 * part, .vdec = 12 * part, .venc = 3 * part};
}

std::uint32_t slot_of(std::uint32_t slice) { return (slice - dcmi::kFirstVdevId) % dcmi::kVdevsPerChip; }

int describe_slice(const Call& call) {
  // Inside a slice, the answer is about that slice whatever the id.
  const Slice* slice =
      call.machine.find_slice(is_slice(call.device) ? call.device : call.request.payload.as<int>());
  if (slice == nullptr || slice->chip != call.chip().id) return dcmi::kInvalidParameter;
  call.machine.sweep();
  const std::vector<const Container*> holders = call.machine.holders(slice->id);
  dcmi::VdevQuery query{.vdev_id = static_cast<std::uint32_t>(slice->id)};
  dcmi::VdevQueryInfo& info = query.query_info;
  set_text(info.name, slice->shape->name);
  info.is_container_used = holders.empty() ? 0 : 1;
  info.container_id = holders.empty() ? 0 : holders.front()->mount_namespace;
  info.vfid = slot_of(query.vdev_id) + 1;
  info.vfg_id = info.base.vfg_id = slot_of(query.vdev_id);
  info.computing = computing_of(*slice->shape);
  info.computing.vdev_memory_total = call.machine.total_memory(slice->id) / mib;
  info.computing.vdev_memory_free = call.machine.free_memory(slice->id) / mib;
  call.machine.catch_up(monotonic_ns());
  const auto measured = static_cast<int>(std::lround(call.machine.timeline(slice->id).load() * 100));
  info.computing.vdev_aicore_utilization = call.chip().utilization.value_or(measured);
  info.media = media_of(*slice->shape);
  return call.give(query);
}

int describe_totals(const Call& call) {
  const Model& model = call.model();
  const Template whole{"", model.cores, model.cpus, model.sliceable_mib, 100};
  dcmi::SocTotalResource total{.computing = computing_of(whole), .media = media_of(whole)};
  for (const Slice& slice : call.machine.slices_on(call.chip().id))
    total.vdev_id[total.vdev_num++] = slice.id;
  return call.give(total);
}

int describe_room(const Call& call) {
  const Template room = call.machine.unsliced(call.chip().id);
  return call.give(dcmi::SocFreeResource{.computing = computing_of(room), .media = media_of(room)});
}

int slice_info(const Call& call, std::int64_t sub, std::size_t size) {
  if (call.model().templates.empty()) return dcmi::kUnsupported;
  const bool measures_slices = call.model().family == Family::ascend310p && !call.model().system_on_chip;
  if (sub == dcmi::kSubVdevActivity && !measures_slices) return dcmi::kUnsupported;
  if (sub == dcmi::kSubVdevQuery || sub == dcmi::kSubVdevActivity) {
    return size == sizeof(dcmi::VdevQuery) ? describe_slice(call) : dcmi::kInvalidParameter;
  }
  if (is_slice(call.device)) return dcmi::kUnsupportedInContainer;
  if (sub == dcmi::kSubVdevTotal && size == sizeof(dcmi::SocTotalResource)) return describe_totals(call);
  if (sub == dcmi::kSubVdevFree && size == sizeof(dcmi::SocFreeResource)) return describe_room(call);
  return dcmi::kInvalidParameter;
}

}  // namespace

int device_info(Call& call) {
  const auto size = static_cast<std::size_t>(call.arg(4));
  if (call.arg(2) == dcmi::kMainVdev) return slice_info(call, call.arg(3), size);
  if (call.arg(2) == dcmi::kMainHccs || call.arg(2) == dcmi::kMainSio) return link_counters(call);
  if (call.arg(2) != dcmi::kMainShare || call.arg(3) != dcmi::kSubShareFlag) return dcmi::kUnsupported;
  return size < sizeof(std::uint32_t) ? dcmi::kInvalidParameter
                                      : call.give(std::uint32_t{call.chip().shared});
}

int create_slice(Call& call) {
  if (!may_slice(call)) return dcmi::kNotPermitted;
  const auto wanted = call.request.payload.as<dcmi::CreateVdevRequest>();
  const std::string_view name(wanted.template_name,
                              ::strnlen(wanted.template_name, sizeof wanted.template_name));
  std::uint32_t id = wanted.vdev_id;
  if (const int code = call.machine.create_slice(call.device, name, id); code != dcmi::kOk) return code;
  return call.give(dcmi::CreateVdevResult{.vdev_id = id, .vfg_id = slot_of(id)});
}

int destroy_slice(Call& call) {
  if (!may_slice(call)) return dcmi::kNotPermitted;
  return call.machine.destroy_slice(call.device, static_cast<std::uint32_t>(call.arg(2)));
}

int set_slice_mode(Call& call) {
  bool& for_vms = call.machine.settings.slices_for_vms;
  if (!is_administrator(call)) return dcmi::kNotPermitted;
  if (call.arg(0) == (for_vms ? 0 : 1) && !call.machine.slices().empty()) return dcmi::kResourceOccupied;
  return set_switch(for_vms, call.arg(0));
}

int set_slice_recovery(Call& call) {
  return is_administrator(call) ? set_switch(call.machine.settings.slice_recovery, call.arg(0))
                                : dcmi::kNotPermitted;
}

int set_share(Call& call) {
  if (!may_share(call)) return dcmi::kNotPermitted;
  bool shared = false;
  if (const int code = set_switch(shared, call.arg(2)); code != dcmi::kOk) return code;
  return call.machine.set_shared(call.device, shared);
}

int set_share_recovery(Call& call) {
  return may_share(call) ? set_switch(call.machine.settings.share_recovery, call.arg(0))
                         : dcmi::kNotPermitted;
}

int die_policy(Call& call) {
  if (call.model().family != Family::a3) return dcmi::kUnsupported;
  return call.give(call.machine.settings.dies_independent ? dcmi::kDiesIndependent : dcmi::kDiesTogether);
}

int set_die_policy(Call& call) {
  if (call.model().family != Family::a3) return dcmi::kUnsupported;
  return is_administrator(call) ? set_switch(call.machine.settings.dies_independent, call.arg(0))
                                : dcmi::kNotPermitted;
}

}  // namespace vnpu::sim::handlers
