#include <algorithm>

#include "abi/container_layout.hpp"
#include "cli/doctor/container/inspected_container.hpp"
#include "cli/observe/processes.hpp"
#include "cli/view/table.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/request/request.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::string_view use_our_runtime =
    "start it with --runtime=ascend (in Kubernetes, runtimeClassName: ascend); 'vnpuctl configure ENGINE' "
    "registers that";

bool asks_for(const InspectedContainer& inspected, const char* variable) {
  const std::string value = lower(Setting{variable, inspected.variable(variable)}.tidy());
  return !value.empty() && value != "none" && value != "void";
}

void check_without_lease(const InspectedContainer& inspected, Report& report) {
  const std::string& title = inspected.title;
  if (inspected.devices.empty() && asks_for(inspected, devices_variable)) {
    report.problem("container.wrong-runtime",
                   fmt::format("{} has {}={} and no NPU: it was started by plain runc or crun", title,
                               devices_variable, quote(inspected.variable(devices_variable))),
                   std::string(use_our_runtime));
    return;
  }
  if (inspected.devices.empty()) {
    report.problem("container.no-request", title + " has no NPU and asked for none",
                   fmt::format("start it with --runtime=ascend -e {}=auto", devices_variable));
    return;
  }
  report.note("container.no-lease",
              fmt::format("{} has {} and no lease, so 'auto' and the limits of others do not count it", title,
                          counted(inspected.devices.size(), "NPU")));
  if (inspected.container.privileged && asks_for(inspected, template_variable)) {
    report.problem("container.privileged-slice",
                   title + " asked for a slice, but is privileged and so sees every whole chip",
                   "start it without --privileged");
    return;
  }
  for (const char* variable : {template_variable, memory_variable, compute_variable}) {
    if (!asks_for(inspected, variable) ||
        (variable == template_variable && is_slice_id(inspected.devices.back())))
      continue;
    report.problem("container.not-confined",
                   fmt::format("{} has {}={}, which is not in force", title, variable,
                               quote(inspected.variable(variable))),
                   std::string(use_our_runtime));
  }
}

void check_slice_exists(const Examination& exam, const InspectedContainer& inspected, int id,
                        Report& report) {
  const ChipSurvey* chip = exam.survey.find_chip(chip_of(id));
  const auto& ours = inspected.holding->lease.slice;
  const bool gone =
      chip != nullptr && chip->slices ? chip->slices->find(id) == nullptr : !exam.nodes.has_device(id);
  const bool replaced = ours && ours->node != 0 && node_identity(exam.host.dev_folder, id) != ours->node;
  if (!gone && !replaced) return;
  report.problem(
      "container.slice-gone",
      fmt::format("slice {} of {} was destroyed by another program, which gives -8005", id, inspected.title),
      "restart the container; MindCluster's device plugin destroys slices that it did not make unless it "
      "runs with -presetVirtualDevice=true");
}

void check_memory_use(const InspectedContainer& inspected, const DeviceHolding& device, Report& report) {
  const std::string limit = format_bytes(device.granted.memory_limit);
  if (device.is_over_limit()) {
    report.problem(
        "container.over-limit",
        fmt::format("{} uses {} of chip {} by the driver's count, above its limit of {}: a program went "
                    "around libvnpu",
                    inspected.title, rounded_bytes(device.driver_bytes.value_or(0)),
                    chip_of(device.granted.id), limit),
        fmt::format("stop it; to isolate such a tenant give it a slice with {}", template_variable));
  } else if (device.refusals != 0) {
    report.note("container.refusals",
                fmt::format("{} has reached its limit of {}, which programs see as 207001 ({})",
                            inspected.title, limit, counted(device.refusals, "refusal")),
                fmt::format("if it ran out of memory, raise {}", memory_variable));
  }
}

void check_limiter_loaded(const InspectedContainer& inspected, const DeviceHolding& device, Report& report) {
  for (const int pid : device.pids) {
    const std::string maps = read_process_file(living_thread_of(pid), "maps");
    if (maps.empty() || contains(maps, "/libvnpu.so")) continue;
    report.problem(
        "container.limiter-absent",
        fmt::format("process {} ({}) of {} uses the NPU without libvnpu, so it has no limit", pid,
                    quote(trim(read_process_file(pid, "comm"))), inspected.title),
        fmt::format("run it with glibc's loader and the container's /etc/ld.so.preload, or use a slice ({})",
                    template_variable));
  }
}

void check_preloads(const InspectedContainer& inspected, Report& report) {
  const std::string list = inspected.read("/etc/ld.so.preload").substr(0, 4096) + " " +
                           inspected.variable("LD_PRELOAD").substr(0, 4096);
  for (const std::string_view entry : split(list, " :\t\n")) {
    const std::string path(entry);
    const std::string name = base_name(path);
    if (path.starts_with('/') && !contains(path, "$") && !inspected.has(path)) {
      report.warning("container.preload",
                     fmt::format("{} preloads {}, which it lacks; the loader warns and goes on without it",
                                 inspected.title, quote(path)),
                     "mount that library, or take it out of /etc/ld.so.preload and LD_PRELOAD");
    } else if ((name == "libvnpu.so" || name == "libvruntime.so") &&
               !is_within(path, container_layout::folder)) {
      report.warning("container.other-limiter",
                     fmt::format("{} preloads another limiter, {}; such ones are reported to break "
                                 "allocations on the 310P, and streams",
                                 inspected.title, quote(path)),
                     fmt::format("if you see that, leave it out and set {}", memory_variable));
    }
  }
}

void check_with_lease(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  const Holding& holding = *inspected.holding;
  report.ok("container.grant", fmt::format("{} holds {}", inspected.title, describe_grant(holding.lease)));
  for (const DeviceHolding& device : holding.devices) {
    if (is_slice_id(device.granted.id)) check_slice_exists(exam, inspected, device.granted.id, report);
    if (device.granted.memory_limit == 0) continue;
    check_memory_use(inspected, device, report);
    check_limiter_loaded(inspected, device, report);
  }
  if (!holding.preloads_limiter.value_or(true)) {
    report.warning(
        "container.preload-changed",
        fmt::format("{} has changed its /etc/ld.so.preload, so its new processes may have no limit",
                    inspected.title),
        "restart the container, and keep its programs from replacing that file");
  }
  if (holding.ledger_damaged) {
    report.warning("container.ledger",
                   fmt::format("something in {} has overwritten {}, so its own count of memory is lost",
                               inspected.title, container_layout::ledger_file),
                   "restart the container, or all of its NPU programs");
  }
  if (holding.lease.devices.front().compute_percent != 0) {
    report.note("container.compute-cap",
                fmt::format("the compute cap of {} adds events to its streams; a memory limit adds nothing",
                            inspected.title),
                fmt::format("if it meets stream errors, try it without {}", compute_variable));
  }
}

}  // namespace

void check_confinement(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  if (inspected.holding == nullptr) {
    check_without_lease(inspected, report);
  } else {
    check_with_lease(exam, inspected, report);
  }
  check_preloads(inspected, report);
}

}  // namespace vnpu::doctor
