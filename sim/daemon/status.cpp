#include "sim/daemon/status.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace vnpu::sim {
namespace {

std::int64_t microseconds(double nanoseconds) { return std::llround(nanoseconds / 1000); }

std::vector<int> holder_pids(const Machine& machine, int device) {
  std::vector<int> pids;
  for (const Container* holder : machine.holders(device)) pids.push_back(holder->first_pid);
  return pids;
}

Json chip_json(Machine& machine, const Chip& chip) {
  return {{"id", chip.id},
          {"card", chip.card},
          {"logic_id", chip.position},
          {"present", chip.present},
          {"shared", chip.shared},
          {"health", chip.health},
          {"temperature", chip.temperature},
          {"total_bytes", machine.total_memory(chip.id)},
          {"usable_bytes", machine.usable_memory(chip.id)},
          {"used_bytes", machine.allocated_memory(chip.id)},
          {"free_bytes", machine.free_memory(chip.id)},
          {"busy_us", microseconds(machine.timeline(chip.id).busy_ns())},
          {"holders", holder_pids(machine, chip.id)}};
}

Json slice_json(const Machine& machine, const Slice& slice) {
  return {{"id", slice.id},
          {"chip", slice.chip},
          {"template", std::string(slice.shape->name)},
          {"used", !machine.holders(slice.id).empty()},
          {"total_bytes", machine.total_memory(slice.id)},
          {"used_bytes", machine.allocated_memory(slice.id)}};
}

Json container_json(const Container& container) {
  const Account& account = container.account;
  return {{"pid", container.first_pid},
          {"mount_namespace", container.mount_namespace},
          {"cgroup", container.cgroup},
          {"ended", container.ended},
          {"stale", container.stale},
          {"devices", container.devices},
          {"busy_us", microseconds(account.busy_ns)},
          {"first_busy_us", microseconds(account.first_busy_ns)},
          {"last_busy_us", microseconds(account.last_busy_ns)},
          {"kernels", account.kernels},
          {"streams_created", account.streams_created},
          {"events_created", account.events_created},
          {"capture_violations", account.capture_violations}};
}

void add_process_json(Json& list, const Process& process) {
  for (const auto& [device, bytes] : process.memory) {
    list.push_back({{"pid", process.pid}, {"device", device}, {"used_bytes", bytes}});
  }
}

std::string status_row(const Machine& machine, int device, std::string_view card, std::string_view kind) {
  const std::vector<int> pids = holder_pids(machine, device);
  return fmt::format("{:<6} {:<5} {:<16} {:>6} / {:<6} {}\n", device, card, kind,
                     machine.allocated_memory(device) / mib, machine.total_memory(device) / mib,
                     pids.empty() ? "-" : "pid " + join(pids));
}

}  // namespace

std::string status_json(Machine& machine, const Server& server) {
  const std::int64_t now = monotonic_ns();
  machine.sweep();
  machine.catch_up(now);
  Json status{{"model", std::string(machine.model.key)},
              {"pid", ::getpid()},
              {"now_us", now / 1000},
              {"calls", server.call_counts()},
              {"hung_calls", server.hung_calls()},
              {"late_calls", server.late_calls()}};
  for (const char* list : {"chips", "slices", "containers", "processes", "held_calls"})
    status[list] = Json::array();
  for (const Chip& chip : machine.chips) status["chips"].push_back(chip_json(machine, chip));
  for (const auto& [id, slice] : machine.slices()) status["slices"].push_back(slice_json(machine, slice));
  for (const auto& container : machine.containers())
    status["containers"].push_back(container_json(*container));
  for (const auto& process : machine.processes()) add_process_json(status["processes"], *process);
  for (const HeldCallInfo& call : server.held_calls()) {
    status["held_calls"].push_back(
        {{"function", call.function}, {"chip", call.chip ? Json(*call.chip) : Json()}, {"pid", call.pid}});
  }
  return dump_json(status, 2) + "\n";
}

std::string status_text(Machine& machine) {
  machine.sweep();
  std::string text = fmt::format("Simulated {} host\n{:<6} {:<5} {:<16} {:<15} {}\n", machine.model.key,
                                 "DEVICE", "CARD", "KIND", "MEMORY (MiB)", "HELD BY");
  for (const Chip& chip : machine.chips) {
    text += status_row(machine, chip.id, std::to_string(chip.card), chip.shared ? "shared chip" : "chip");
    for (const Slice& slice : machine.slices_on(chip.id))
      text += status_row(machine, slice.id, "", slice.shape->name);
  }
  return text;
}

}  // namespace vnpu::sim
