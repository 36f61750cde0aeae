#include "cli/commands/cordon.hpp"

#include <ctime>
#include <set>

#include "cli/commands/chip_argument.hpp"
#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/view/output.hpp"
#include "core/base/json.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/decide/chip_use.hpp"
#include "core/host/cordons.hpp"
#include "core/host/read_host.hpp"

namespace vnpu {
namespace {

// A failing chip may have lost its device node, and the driver may hang, so neither is needed here.
std::vector<int> chips_to_change(const CordonOptions& options, const Snapshot& snapshot) {
  std::set<int> known(snapshot.nodes.chips.begin(), snapshot.nodes.chips.end());
  known.insert(snapshot.missing_chips.begin(), snapshot.missing_chips.end());
  for (const auto& [chip, cordon] : snapshot.cordons) known.insert(chip);
  return chips_in_argument(options.chips, {known.begin(), known.end()});
}

void print_changes_json(const std::vector<int>& chips, const Snapshot& before, bool cordoned) {
  Json changes = Json::array();
  for (const int chip : chips)
    changes.push_back(
        {{"id", chip}, {"cordoned", cordoned}, {"changed", before.cordons.contains(chip) != cordoned}});
  print_json({{"chips", changes}});
}

// A start that read the cordons just before they were written holds the lock until it has its lease.
void await_starts_under_way(const HostHandles& host) {
  try {
    (void)host.store.lock();
  } catch (const Error& error) {
    print_warning("a container that is starting may still get a cordoned chip: " + error_line(error));
  }
}

void print_who_stays(const std::vector<int>& chips, Snapshot snapshot) {
  const EngineNames names;
  for (Lease& lease : snapshot.tenancy.live) lease.name = names.name_of(lease);
  for (const int chip : chips) {
    ChipUse use = use_of(chip, snapshot);
    use.tenants.insert(use.tenants.end(), use.slice_holders.begin(), use.slice_holders.end());
    if (!use.tenants.empty())
      print_line(fmt::format("Still running on chip {}: {}.", chip, name_holders(use.tenants)));
  }
}

}  // namespace

int run_cordon(const CordonOptions& options) {
  require_root("cordon chips");
  const ThisHost machine(config_for_viewing());
  const Snapshot snapshot = read_snapshot(machine.host);
  const std::vector<int> chips = chips_to_change(options, snapshot);
  for (const int chip : chips) {
    const auto earlier = snapshot.cordons.find(chip);
    Cordon cordon = earlier == snapshot.cordons.end() ? Cordon{.since = std::time(nullptr)} : earlier->second;
    if (!trim(options.reason).empty()) cordon.reason = printable(trim(options.reason));
    write_cordon(machine.host.store.folder(), chip, cordon);
    log(LogLevel::info, "vnpuctl", fmt::format("cordoned chip {} ({})", chip, cordon.reason));
  }
  await_starts_under_way(machine.host);
  if (options.json) {
    print_changes_json(chips, snapshot, true);
    return exit_fine;
  }
  print_line(fmt::format("Cordoned {}. No new container gets {}.", name_chips(chips),
                         chips.size() > 1 ? "them" : "it"));
  print_who_stays(chips, read_snapshot(machine.host));
  return exit_fine;
}

int run_uncordon(const CordonOptions& options) {
  require_root("uncordon chips");
  const ThisHost machine(config_for_viewing());
  const Snapshot snapshot = read_snapshot(machine.host);
  const std::vector<int> chips = chips_to_change(options, snapshot);
  std::vector<int> changed;
  for (const int chip : chips) {
    if (!snapshot.cordons.contains(chip)) continue;
    remove_cordon(machine.host.store.folder(), chip);
    log(LogLevel::info, "vnpuctl", fmt::format("uncordoned chip {}", chip));
    changed.push_back(chip);
  }
  if (options.json) {
    print_changes_json(chips, snapshot, false);
  } else if (changed.empty()) {
    print_line(fmt::format("There was no cordon on {}.", name_chips(chips)));
  } else {
    print_line(fmt::format("Uncordoned {}.", name_chips(changed)));
  }
  return exit_fine;
}

}  // namespace vnpu
