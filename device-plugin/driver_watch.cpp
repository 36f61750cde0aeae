#include "device-plugin/driver_watch.hpp"

#include <algorithm>
#include <thread>

#include "core/host/read_host.hpp"
#include "core/host/seen_chips.hpp"

namespace vnpu::plugin {
namespace {

constexpr std::chrono::seconds reading_interval(3);
constexpr std::chrono::seconds longest_wait_for_chip(10);

// The description stays, so that the chip's ids stay in the list.
void note_failure(Refusal failure, ChipFacts& facts) {
  facts.state.reset();
  facts.failure = std::move(failure);
}

void read_chip(const Config& config, Driver& driver, int chip, ChipFacts& facts) {
  const std::chrono::seconds wait = std::min(longest_wait_for_chip, config.driver_timeout);
  const ChipReport report = driver.report(chip, wait);
  if (report.incomplete) {
    throw Error(fmt::format("cannot use chip {}", chip),
                "the driver does not report its name, memory or health", "check it with 'npu-smi info'");
  }
  ChipFacts fresh{.chip = report.chip, .state = report.state, .confirmed = true};
  if (const Pool* pool = config.pool_of(chip); pool != nullptr && pool->mode == PoolMode::sliced)
    fresh.slices = driver.slices(chip, wait);
  facts = std::move(fresh);
}

// The links only improve the choice of chips, so a failure to read them hides no chip.
void read_links(Driver& driver, DriverFacts& facts) {
  std::vector<int> answering;
  for (const auto& [chip, known] : facts.chips) {
    if (known.state) answering.push_back(chip);
  }
  try {
    if (!facts.topology || facts.topology->chips != answering)
      facts.topology = driver.topology(answering, longest_wait_for_chip);
  } catch (const Error&) {
    facts.topology.reset();
  }
}

}  // namespace

void DriverWatch::read_chips(const Config& config, Driver& driver, const std::vector<int>& chips) {
  PathChecker paths(is_rootless());
  reading_.table = load_chip_table(paths);
  for (const int chip : chips) {
    // After a chip has hung, this starts the driver's library again. A failure here concerns every chip.
    reading_.cards = driver.list_chips();
    try {
      read_chip(config, driver, chip, reading_.chips[chip]);
    } catch (const Error& error) {
      note_failure(error.refusal(), reading_.chips[chip]);
      publish();
    }
  }
  publish();
  read_links(driver, reading_);
}

void DriverWatch::run() {
  std::optional<ThisHost> machine;
  std::string driver_state;
  std::vector<int> chips;
  while (true) {
    try {
      PathChecker paths(is_rootless());
      const Config config = load_config(paths);
      chips = list_device_nodes("/dev").chips;
      // The driver's library finds the chips only when it starts.
      const std::string state = fmt::format("{} {}", driver_generation("/dev"), chips.size());
      if (!machine || machine->host.config != config) machine.emplace(config);
      if (state != driver_state) machine->driver.restart();
      driver_state = state;
      read_chips(config, machine->driver, chips);
    } catch (const std::exception& error) {
      const auto* known = dynamic_cast<const Error*>(&error);
      const Refusal failure = known != nullptr
                                  ? known->refusal()
                                  : Refusal{.what = "cannot read the chips", .cause = error.what()};
      for (const int chip : chips) note_failure(failure, reading_.chips[chip]);
      driver_state.clear();
    }
    publish();
    std::this_thread::sleep_for(reading_interval);
  }
}

void DriverWatch::publish() {
  const std::lock_guard lock(mutex_);
  published_ = reading_;
}

std::optional<DriverFacts> DriverWatch::facts() const {
  const std::lock_guard lock(mutex_);
  return published_;
}

}  // namespace vnpu::plugin
