#include "cli/observe/surveyor.hpp"

#include <algorithm>

#include "core/driver/device_nodes.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::seconds between_searches_for_chips{60};
// When this many chips hang in one reading, the driver itself has hung and the other chips are not tried.
constexpr int hangs_that_mean_the_driver = 3;
constexpr int longest_pause_in_timeouts = 16;

}  // namespace

Surveyor::Surveyor(const Config& config, ReadingScope scope)
    : machine_(config), scope_(scope), chips_with_nodes_(list_device_nodes(machine_.host.dev_folder).chips) {}

// The driver's library finds the chips only when it starts, and may find one later than its device node
// appears.
void Surveyor::look_for_late_chips() {
  const std::vector<int> with_nodes = list_device_nodes(machine_.host.dev_folder).chips;
  const bool some_unlisted = !std::ranges::includes(listed_chips_, with_nodes);
  if (with_nodes != chips_with_nodes_ ||
      (some_unlisted && Clock::now() - last_restart_ >= between_searches_for_chips)) {
    machine_.driver.restart();
    last_restart_ = Clock::now();
  }
  chips_with_nodes_ = with_nodes;
}

void Surveyor::note_hang(int chip, const Error& error) {
  const Clock::duration timeout = machine_.host.config.driver_timeout;
  const auto earlier = hung_.find(chip);
  const Clock::duration pause = std::min(2 * (earlier == hung_.end() ? timeout : earlier->second.pause),
                                         longest_pause_in_timeouts * timeout);
  hung_.insert_or_assign(chip, HungChip{error, pause, Clock::now() + pause});
}

void Surveyor::read_chips(const std::optional<std::vector<int>>& only, Survey& survey) {
  listed_chips_.clear();
  survey.cards = machine_.driver.list_chips();
  for (const auto& [chip, card] : survey.cards) listed_chips_.push_back(chip);
  int hangs = 0;
  for (const int chip : listed_chips_) {
    if (only && std::ranges::count(*only, chip) == 0) continue;
    const auto hung = hung_.find(chip);
    if (hung != hung_.end() && (Clock::now() < hung->second.next_attempt || hangs != 0)) {
      survey.silent_chips.emplace(chip, hung->second.error);
      continue;
    }
    try {
      survey.chips.push_back(survey_chip(machine_.driver, chip, scope_));
      hung_.erase(chip);
    } catch (const DriverError& error) {
      survey.silent_chips.emplace(chip, error);
      if (error.code() != 0) continue;
      note_hang(chip, error);
      if (++hangs == hangs_that_mean_the_driver && survey.chips.empty()) throw;
    }
  }
  if (survey.chips.empty() && !survey.silent_chips.empty()) throw Error(survey.silent_chips.begin()->second);
}

Survey Surveyor::look(const std::optional<std::vector<int>>& only) {
  Survey survey;
  look_for_late_chips();
  try {
    read_chips(only, survey);
  } catch (const Error& error) {
    survey = {.driver_error = error};
    hung_.clear();
    machine_.driver.restart();
  }
  survey_containers(machine_.host, reader_, survey);
  return survey;
}

}  // namespace vnpu
