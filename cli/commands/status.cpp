#include "cli/commands/status.hpp"

#include <array>
#include <cstdio>
#include <ctime>
#include <thread>

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/surveyor.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/values/names.hpp"

namespace vnpu {
namespace {

constexpr std::array state_names{"starting", "created", "running", "ended"};

Json optional_json(const std::optional<std::uint64_t>& value) { return value ? Json(*value) : Json(); }

Json quota_json(const std::optional<ForeignQuota>& quota) {
  if (!quota) return nullptr;
  return {{"memory_bytes", value_or_null(quota->memory_bytes != 0, quota->memory_bytes)},
          {"compute_percent", value_or_null(quota->compute_percent != 0, quota->compute_percent)},
          {"enforcer", quota->enforcer}};
}

Json chip_time_json(const std::optional<ChipTime>& time) {
  if (!time) return nullptr;
  return {{"recent_percent", time->recent_percent},
          {"used_seconds", time->used_seconds},
          {"waited_seconds", time->waited_seconds}};
}

Json holding_json(const Holding& holding) {
  Json entry = holder_json(holding.lease);
  entry["name"] = value_or_null(!holding.name.empty(), holding.name);
  entry["state"] = state_names.at(holding.state);
  entry["pid"] = value_or_null(holding.has_container(), holding.lease.holder.process.pid);
  entry["created"] = holding.lease.created;
  entry["privileged"] = holding.lease.privileged;
  entry["quota"] = quota_json(holding.lease.foreign_quota);
  entry["files_hang"] = holding.files_hang;
  entry["limiter_preloaded"] = holding.preloads_limiter ? Json(*holding.preloads_limiter) : Json();
  for (const DeviceHolding& device : holding.devices) {
    Json item = granted_json(holding.lease, device.granted);
    item["index"] = device.index;
    item["memory_bytes"] = value_or_null(device.size_bytes != 0, device.size_bytes);
    item["memory_used_bytes"] = optional_json(device.used_bytes());
    item["driver_used_bytes"] = optional_json(device.driver_bytes);
    item["ledger_used_bytes"] = optional_json(device.ledger_bytes);
    item["refusals"] = value_or_null(device.ledger_bytes.has_value(), device.refusals);
    item["chip_time"] = chip_time_json(device.chip_time);
    item["over_limit"] = device.is_over_limit();
    entry["devices"].push_back(std::move(item));
  }
  return entry;
}

Json status_json(const Survey& survey) {
  const std::optional<Error> trouble = survey.driver_trouble();
  Json view = {{"containers", Json::array()},
               {"other_processes", Json::array()},
               {"damaged_leases", Json::array()},
               {"driver_error", trouble ? Json(trouble->what()) : Json()}};
  for (const Holding& holding : survey.holdings) view["containers"].push_back(holding_json(holding));
  for (const OtherProcess& process : survey.other_processes) {
    view["other_processes"].push_back({{"chip", process.chip},
                                       {"pid", process.pid},
                                       {"command", process.command},
                                       {"in_container", process.in_container},
                                       {"memory_used_bytes", process.bytes}});
  }
  for (const DamagedLease& lease : survey.damaged)
    view["damaged_leases"].push_back({{"lease", lease.id}, {"problem", lease.problem}});
  return view;
}

std::string device_text(const Lease& lease, int id) {
  if (!is_slice_id(id)) return fmt::format("chip {}", id);
  return fmt::format("slice {} ({}chip {})", id, lease.slice ? lease.slice->template_name + ", " : "",
                     chip_of(id));
}

Cell remark_cell(const Holding& holding, const DeviceHolding& device) {
  if (holding.cannot_be_freed()) return {"cannot be freed; run 'vnpuctl doctor'", Tone::bad};
  if (holding.state == Holding::ended) return {"ended; 'vnpuctl gc' frees it", Tone::faint};
  if (holding.state == Holding::starting) return {"starting", Tone::faint};
  if (device.is_over_limit()) return {"over its limit", Tone::bad};
  if (holding.state == Holding::created) return {"created, not started", Tone::warning};
  if (holding.preloads_limiter == false)
    return {"new processes are not limited: /etc/ld.so.preload was changed", Tone::bad};
  if (holding.files_hang) return {"its file system does not answer", Tone::warning};
  if (holding.ledger_damaged) return {"damaged ledger", Tone::warning};
  if (device.refusals != 0) return {counted(device.refusals, "refusal"), Tone::warning};
  if (holding.lease.foreign_quota) return {"limited by " + holding.lease.foreign_quota->enforcer};
  return {holding.lease.privileged ? "privileged" : ""};
}

Cell bar_cell(const DeviceHolding& device) {
  const std::uint64_t limit = device.allowed_bytes();
  const auto used = device.used_bytes();
  if (!used || limit == 0) return {"-"};
  const Tone tone = *used > limit / 10 * 9 ? Tone::warning : Tone::good;
  return {usage_bar(*used, limit), device.is_over_limit() ? Tone::bad : tone};
}

// "200", or "200 high" for a priority other than the normal one.
Cell weight_cell(const GrantedDevice& granted) {
  if (granted.weight == 0) return {"-"};
  if (granted.priority == Priority::normal) return {std::to_string(granted.weight)};
  return {fmt::format("{} {}", granted.weight, name_of(granted.priority))};
}

std::vector<Cell> holding_row(const Holding& holding, const DeviceHolding& device) {
  const GrantedDevice& granted = device.granted;
  const auto used = device.used_bytes();
  return {{holding.label()},
          {device_text(holding.lease, granted.id)},
          {std::to_string(device.index)},
          {used ? rounded_bytes(*used) : "-"},
          {device.limit_bytes() != 0 ? rounded_bytes(device.limit_bytes()) : "whole"},
          bar_cell(device),
          {granted.compute_percent != 0 ? fmt::format("{}%", granted.compute_percent) : "-"},
          weight_cell(granted),
          {device.chip_time ? fmt::format("{:.0f}%", device.chip_time->recent_percent) : "-"},
          {short_duration(std::time(nullptr) - holding.lease.created)},
          remark_cell(holding, device)};
}

std::string status_text(const Survey& survey) {
  Table held({"CONTAINER", "DEVICE", ">INDEX", ">USED", ">LIMIT", "MEMORY", ">COMPUTE", ">WEIGHT", ">BUSY",
              ">AGE", "NOTE"});
  for (const Holding& holding : survey.holdings) {
    for (const DeviceHolding& device : holding.devices) held.add(holding_row(holding, device));
  }
  std::string text = survey.holdings.empty() ? "No container holds an NPU.\n" : held.render();
  if (survey.other_processes.empty()) return text;
  Table others({"OTHER PROCESS", ">PID", "DEVICE", ">USED", "RUNS IN"});
  for (const OtherProcess& process : survey.other_processes) {
    others.add({{process.command},
                {std::to_string(process.pid)},
                {fmt::format("chip {}", process.chip)},
                {rounded_bytes(process.bytes)},
                {process.in_container ? "a container" : "the host"}});
  }
  return text + "\n" + others.render();
}

void print_status(const Survey& survey) {
  print(status_text(survey));
  if (survey.driver_error) print_warning(survey.driver_error->what());
  for (const auto& [chip, error] : survey.silent_chips) print_warning(error.what());
  for (const DamagedLease& lease : survey.damaged)
    print_warning(fmt::format("lease {} cannot be read; run 'vnpuctl doctor'", lease.id));
}

[[noreturn]] void watch_status(Surveyor& surveyor, const StatusOptions& options) {
  while (true) {
    const Survey survey = surveyor.look();
    if (options.json) {
      print_line(ascii_json(status_json(survey), -1));
    } else {
      if (output_is_terminal()) print("\033[H\033[J");
      print_status(survey);
      print_line();
    }
    if (std::fflush(stdout) != 0) throw os_error("write", "the output");
    std::this_thread::sleep_for(std::chrono::seconds(options.interval_seconds));
  }
}

}  // namespace

int run_status(const StatusOptions& options) {
  require_root("show who holds the NPUs");
  Surveyor surveyor(config_for_viewing());
  if (options.watch) watch_status(surveyor, options);
  const Survey survey = surveyor.look();
  if (options.json) {
    print_json(status_json(survey));
  } else {
    print_status(survey);
  }
  return survey.driver_trouble() || !survey.damaged.empty() ? exit_failed : exit_fine;
}

}  // namespace vnpu
