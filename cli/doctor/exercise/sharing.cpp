#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/exercise/guest.hpp"
#include "core/base/text.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/child_driver.hpp"

namespace vnpu::doctor {
namespace {

// The driver lets go of a chip shortly after a container has ended.
bool set_mode_when_idle(Driver& driver, int chip, bool shared, std::string& refusal) {
  return wait_until(std::chrono::seconds(5), [&] {
    try {
      if (driver.inventory().state_of(chip).shared != shared) driver.set_share_mode(chip, shared);
      return true;
    } catch (const Error& error) {
      refusal = error.what_and_cause();
      return false;
    }
  });
}

// Runs in a helper, which outlives us if we are killed.
void restore_mode_at_the_end(const Config& config, int chip, bool shared) {
  Child::await_dismissal();
  ChildDriver driver(config.driver_prefix, config.driver_timeout);
  std::string refusal;
  Child::say(set_mode_when_idle(driver, chip, shared, refusal) ? "" : refusal);
}

void try_unshared(const HostHandles& host, const std::vector<int>& chips, Report& report) {
  std::string own_chips_from_zero = "saw";
  for (std::size_t index = 0; index < chips.size(); ++index)
    own_chips_from_zero += fmt::format(" {}={}", index, chips[index]);
  {
    const Guest first(host, chips);
    expect(report, "sharing.numbering", first.answer() == own_chips_from_zero,
           "a container sees only its own chips, counted from 0", "it answered: " + first.answer());
    if (!first.got_in()) return;
    const Guest second(host, chips);
    expect(report, "sharing.exclusive", !second.got_in(), "without share mode, a second container is refused",
           "it got in");
    if (!second.got_in()) report.note("sharing.refusal", "it is told: " + second.answer());
  }
  const Guest successor(host, chips);
  expect(report, "sharing.release", successor.got_in(), "a chip is free again once its container has ended",
         successor.answer());
}

void try_shared(const HostHandles& host, const std::vector<int>& chips, Report& report) {
  const Guest first(host, chips);
  const Guest second(host, chips);
  expect(report, "sharing.shared", first.got_in() && second.got_in(),
         "in share mode, two containers open the same chip",
         first.got_in() ? second.answer() : first.answer());
}

}  // namespace

void exercise_sharing(const HostHandles& host, const std::vector<int>& chips, bool shared, Report& report) {
  const Reservation reservation(host, chips);
  const int chip = chips.front();
  Child restorer([&] { restore_mode_at_the_end(host.config, chip, shared); });
  for (const bool mode : {false, true}) {
    std::string refusal;
    if (set_mode_when_idle(host.driver, chip, mode, refusal)) {
      mode ? try_shared(host, chips, report) : try_unshared(host, chips, report);
    } else {
      report.warning("sharing.mode", refusal, "share mode needs driver 25.5 or later, on bare metal");
    }
  }
  restorer.dismiss();
  const std::string failure = restorer.read_line(host.config.driver_timeout * 3).value_or("no answer");
  if (failure.empty())
    return report.ok("sharing.restored", fmt::format("share mode is {} again", shared ? "on" : "off"));
  report.problem("sharing.restored", failure,
                 fmt::format("sudo vnpuctl share {} {}", shared ? "on" : "off", chip));
}

}  // namespace vnpu::doctor
