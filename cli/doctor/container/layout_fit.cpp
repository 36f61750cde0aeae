#include "cli/doctor/container/container_checks.hpp"
#include "core/base/text.hpp"
#include "core/decide/admission.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/driver/ids.hpp"

namespace vnpu::doctor {
namespace {

// Returns the request with which a container would ask for this device and these limits.
Request request_for(const GrantedDevice& device, const Lease& lease) {
  Request request{.devices = {.kind = DeviceSelection::listed, .ids = {device.id}},
                  .compute_percent = device.compute_percent,
                  .weight = device.weight,
                  .foreign_quota = lease.foreign_quota};
  request.pool = lease.named_pool;
  if (device.memory_limit != 0) request.memory.push_back({.bytes = device.memory_limit});
  // A container that names no priority gets whatever its pool allows.
  if (device.priority != Priority::normal) request.priority = device.priority;
  return request;
}

std::optional<std::string> template_of_slice(const Examination& exam, int id) {
  const ChipSurvey* chip = is_slice_id(id) ? exam.survey.find_chip(chip_of(id)) : nullptr;
  const Slice* slice = chip != nullptr && chip->slices ? chip->slices->find(id) : nullptr;
  return slice == nullptr ? std::nullopt : std::optional(slice->template_name);
}

std::optional<Refusal> check_auto_looks_here(const DecisionInputs& in, int chip) {
  const Pool* pool = in.snapshot.config.pool_of(chip);
  if (pool == nullptr || is_open_to_auto(in, chip)) return std::nullopt;
  return Refusal{.kind = RefusalKind::not_allowed,
                 .cause = fmt::format("auto does not choose the pool {} for its request", quote(pool->name)),
                 .fix = fmt::format("set {}={}, unless another chip will do", pool_variable, pool->name)};
}

std::optional<Refusal> rule_against(const Examination& exam, const Lease& lease,
                                    const GrantedDevice& device) {
  const Request request = request_for(device, lease);
  // A cordon has a finding of its own.
  const Requester requester{.privileged = lease.privileged, .ignores_cordons = true};
  const DecisionInputs in{request, requester, exam.snapshot};
  const int chip = chip_of(device.id);
  if (auto refusal = check_pool_exists(in)) return refusal;
  if (auto refusal = check_operator_rules(in, chip)) return refusal;
  if (auto refusal = lease.automatic ? check_auto_looks_here(in, chip) : std::nullopt) return refusal;
  if (const ChipSurvey* whole = exam.survey.find_chip(device.id);
      whole != nullptr && whole->chip.memory_bytes != 0) {
    if (auto refusal = check_memory_share(exam.snapshot, whole->chip, device.memory_limit)) return refusal;
  }
  if (const auto shape = template_of_slice(exam, device.id))
    return check_pool_template(in, chip, lease.slice ? lease.slice->template_name : *shape);
  return check_pool_exclusive(in, use_of(chip, exam.snapshot, lease.id));
}

}  // namespace

void check_fits_layout(const Examination& exam, const Holding& holding, Report& report) {
  for (const GrantedDevice& device : holding.lease.devices) {
    const std::optional<Refusal> rule = rule_against(exam, holding.lease, device);
    // A fault of the pool itself has a finding of its own too.
    if (!rule || rule->kind == RefusalKind::host_fault) continue;
    report.warning("pools.misfit",
                   fmt::format("{} keeps running, but would not be given chip {} again: {}", holding.title(),
                               chip_of(device.id), rule->cause),
                   "before its next start, " + rule->fix);
    return;
  }
}

}  // namespace vnpu::doctor
