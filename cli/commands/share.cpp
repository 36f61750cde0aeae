#include "cli/commands/share.hpp"

#include "abi/dcmi.hpp"
#include "cli/commands/chip_argument.hpp"
#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/surveyor.hpp"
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
  std::optional<bool> before;  // Both are unknown for a chip that does not answer.
  std::optional<bool> after;
  std::string error;
};

ShareChange present_mode(int id, const Survey& survey) {
  if (const ChipSurvey* chip = survey.find_chip(id)) return {id, chip->state.shared, chip->state.shared};
  const auto silent = survey.silent_chips.find(id);
  if (silent != survey.silent_chips.end()) return {.chip = id, .error = silent->second.what()};
  return {.chip = id,
          .error = Error(fmt::format("cannot change the share mode of chip {}", id),
                         "the driver no longer lists it", usual_driver_fix)
                       .what()};
}

// The chips that were not named, and lie on a card with one that was.
std::vector<int> neighbours_of(const std::vector<int>& named, const Survey& survey) {
  std::vector<int> neighbours;
  for (const int id : named) std::ranges::copy(survey.chips_on_card_of(id), std::back_inserter(neighbours));
  std::erase_if(neighbours, [&](int id) { return std::ranges::count(named, id) != 0; });
  return neighbours;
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
void add_side_effects(const Survey& before, const Survey& now, std::vector<ShareChange>& changes) {
  for (const ChipSurvey& chip : now.chips) {
    const ChipSurvey* earlier = before.find_chip(chip.chip.id);
    if (earlier != nullptr && earlier->state.shared != chip.state.shared)
      changes.push_back({chip.chip.id, earlier->state.shared, chip.state.shared});
  }
  std::ranges::sort(changes, {}, &ShareChange::chip);
}

Json changes_json(const std::vector<ShareChange>& changes) {
  Json chips = Json::array();
  for (const ShareChange& change : changes) {
    chips.push_back({{"id", change.chip},
                     {"shared", change.after ? Json(*change.after) : Json()},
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
  Surveyor surveyor(config_for_viewing());
  const HostHandles& host = surveyor.host();
  const Survey listed{.cards = host.driver.list_chips()};
  std::vector<int> present;
  for (const auto& [chip, card] : listed.cards) present.push_back(chip);
  const std::vector<int> named = chips_in_argument(options.chips, present);
  const std::vector<int> neighbours = neighbours_of(named, listed);
  std::vector<int> concerned = named;
  concerned.insert(concerned.end(), neighbours.begin(), neighbours.end());
  const Survey survey = surveyor.look(concerned);
  if (survey.driver_error) throw Error(*survey.driver_error);

  const bool shared = options.mode == "on";
  std::vector<ShareChange> changes;
  bool failed = false;
  for (const int id : named) {
    ShareChange& change = changes.emplace_back(present_mode(id, survey));
    if (change.before == !shared) switch_chip(host.driver, survey, shared, change);
    failed |= !change.error.empty();
  }
  withdraw_reading(host);
  if (!neighbours.empty()) add_side_effects(survey, surveyor.look(neighbours), changes);
  if (options.json) {
    print_json(changes_json(changes));
  } else {
    print_changes(changes, options.mode);
  }
  return failed ? exit_failed : exit_fine;
}

}  // namespace vnpu
