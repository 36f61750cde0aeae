#include "cli/commands/share.hpp"

#include "abi/dcmi.hpp"
#include "cli/commands/chip_argument.hpp"
#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/survey.hpp"
#include "cli/view/lease_json.hpp"
#include "cli/view/table.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/host/stored_facts.hpp"
#include "core/values/device_list.hpp"

namespace vnpu {
namespace {

struct ShareChange {
  int chip = 0;
  bool before = false;
  bool after = false;
  std::string error;
};

std::vector<ShareChange> chips_to_switch(const std::string& text, const Survey& survey) {
  std::vector<int> present;
  for (const ChipSurvey& chip : survey.chips) present.push_back(chip.chip.id);
  std::vector<ShareChange> changes;
  for (const int id : chips_in_argument(text, present)) {
    const bool shared = survey.find_chip(id)->state.shared;
    changes.push_back({id, shared, shared});
  }
  return changes;
}

void switch_chip(Driver& driver, const Survey& survey, bool shared, ShareChange& change) {
  try {
    driver.set_share_mode(change.chip, shared);
    change.after = shared;
    log(LogLevel::info, "vnpuctl",
        fmt::format("share mode {} for chip {}", shared ? "on" : "off", change.chip));
  } catch (const DriverError& error) {
    change.error = error.what();
    const std::vector<const Holding*> holders = survey.holders_of(change.chip);
    const bool busy =
        error.code() == dcmi::kUnsupportedInContainer || error.code() == dcmi::kResourceOccupied;
    if (!busy || holders.empty()) return;
    change.error = Error(fmt::format("cannot change the share mode of chip {}", change.chip),
                         fmt::format("it is held by {}", titles_of(holders)),
                         "the driver changes it only on an idle chip, so stop that first")
                       .what();
  }
}

// An A3 card switches both of its dies.
void add_side_effects(Driver& driver, const Survey& survey, std::vector<ShareChange>& changes) {
  const Inventory now = driver.inventory();
  for (const ChipSurvey& chip : survey.chips) {
    const int id = chip.chip.id;
    if (now.state_of(id).shared != chip.state.shared &&
        std::ranges::count(changes, id, &ShareChange::chip) == 0)
      changes.push_back({id, chip.state.shared, !chip.state.shared});
  }
  std::ranges::sort(changes, {}, &ShareChange::chip);
}

Json changes_json(const std::vector<ShareChange>& changes) {
  Json chips = Json::array();
  for (const ShareChange& change : changes) {
    chips.push_back({{"id", change.chip},
                     {"shared", change.after},
                     {"changed", change.after != change.before},
                     {"error", value_or_null(!change.error.empty(), change.error)}});
  }
  return {{"chips", chips}};
}

void print_changes(const std::vector<ShareChange>& changes, const std::string& mode) {
  std::vector<int> changed;
  std::vector<int> unchanged;
  for (const ShareChange& change : changes) {
    if (change.error.empty()) (change.after != change.before ? changed : unchanged).push_back(change.chip);
  }
  const auto say = [&](const char* tense, const std::vector<int>& ids) {
    if (ids.empty()) return;
    print_line(fmt::format("Share mode {} {} for {}.", tense, mode, name_chips(ids)));
  };
  say("is now", changed);
  say("was already", unchanged);
  if (mode == "on" && !changed.empty())
    print_line(
        "A reboot switches it off, unless the driver's recovery of share mode is on. A shared pool keeps it "
        "on.");
  for (const ShareChange& change : changes) {
    if (!change.error.empty()) print_warning(change.error);
  }
}

}  // namespace

int run_share(const ShareOptions& options) {
  require_root("change the share mode");
  ThisHost machine(config_for_viewing());
  const Survey survey = survey_host(machine.host);
  if (survey.driver_error) throw Error(*survey.driver_error);
  const bool shared = options.mode == "on";
  std::vector<ShareChange> changes = chips_to_switch(options.chips, survey);
  bool failed = false;
  for (ShareChange& change : changes) {
    if (change.before != shared) switch_chip(machine.driver, survey, shared, change);
    failed |= !change.error.empty();
  }
  withdraw_reading(machine.host);
  if (!failed) add_side_effects(machine.driver, survey, changes);
  if (options.json) {
    print_json(changes_json(changes));
  } else {
    print_changes(changes, options.mode);
  }
  return failed ? exit_failed : exit_fine;
}

}  // namespace vnpu
