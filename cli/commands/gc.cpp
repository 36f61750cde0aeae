#include "cli/commands/gc.hpp"

#include <algorithm>

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/output.hpp"
#include "core/base/text.hpp"
#include "core/commit/reclaim.hpp"
#include "core/host/seen_chips.hpp"

namespace vnpu {
namespace {

const char* outcome_name(Reclaimed::Outcome outcome) {
  switch (outcome) {
    case Reclaimed::removed:
      return "released";
    case Reclaimed::slice_destroyed:
      return "destroyed";
    case Reclaimed::waiting:
      return "waiting";
    case Reclaimed::failed:
      break;
  }
  return "failed";
}

std::string outcome_line(const Reclaimed& result, bool dry_run) {
  const std::string what =
      fmt::format("{}, left by {}", describe_grant(result.lease), result.lease.holder_name());
  switch (result.outcome) {
    case Reclaimed::removed:
      return fmt::format("{} {}", dry_run ? "Would release" : "Released", what);
    case Reclaimed::slice_destroyed:
      return fmt::format("{} {}", dry_run ? "Would destroy" : "Destroyed", what);
    case Reclaimed::waiting:
      return fmt::format("{} {}: {}", toned(Tone::warning, "Waiting for"), what, printable(result.reason));
    case Reclaimed::failed:
      break;
  }
  return fmt::format("{} {}: {}", toned(Tone::bad, "Could not free"), what, printable(result.reason));
}

Json gc_json(const std::vector<Reclaimed>& results, const std::vector<DamagedLease>& damaged, bool dry_run) {
  Json view = {{"dry_run", dry_run}, {"leases", Json::array()}, {"damaged_leases", Json::array()}};
  for (const Reclaimed& result : results) {
    Json entry = lease_with_devices_json(result.lease);
    entry["outcome"] = outcome_name(result.outcome);
    entry["reason"] = value_or_null(!result.reason.empty(), result.reason);
    view["leases"].push_back(std::move(entry));
  }
  for (const DamagedLease& lease : damaged)
    view["damaged_leases"].push_back({{"lease", lease.id}, {"problem", lease.problem}});
  return view;
}

}  // namespace

int run_gc(const GcOptions& options) {
  require_root("free leases");
  const ThisHost machine(load_config_or_defaults().config);
  // The timer runs this, so the record is there before the next boot even if no container starts until then.
  const DeviceNodes nodes = list_device_nodes(machine.host.dev_folder);
  if (!options.dry_run) note_seen_chips(machine.host, nodes, false);
  const std::vector<Reclaimed> results =
      options.dry_run ? preview_reclaim(machine.host) : reclaim_all(machine.host, BusySlices::wait);
  const std::vector<DamagedLease> damaged = machine.host.store.list().damaged;
  if (options.json) {
    print_json(gc_json(results, damaged, options.dry_run));
  } else {
    for (const Reclaimed& result : results) print_line(outcome_line(result, options.dry_run));
    if (results.empty()) print_line("Nothing to free.");
    for (const DamagedLease& lease : damaged)
      print_warning(
          fmt::format("lease {} cannot be read and was left alone; run 'vnpuctl doctor'", lease.id));
  }
  return std::ranges::count(results, Reclaimed::failed, &Reclaimed::outcome) == 0 ? exit_fine : exit_failed;
}

}  // namespace vnpu
