#include "cli/doctor/exercise/share_mode.hpp"

#include "core/base/waiting.hpp"
#include "core/driver/child_driver.hpp"

namespace vnpu::doctor {
namespace {

// The driver lets go of a chip shortly after a container has ended. The result is its last refusal.
std::optional<std::string> set_mode_when_idle(Driver& driver, int chip, bool shared) {
  std::optional<std::string> refusal;
  wait_until(std::chrono::seconds(5), [&] {
    try {
      if (driver.report(chip, std::nullopt).state.shared != shared) driver.set_share_mode(chip, shared);
      refusal.reset();
    } catch (const Error& error) {
      refusal = error.what_and_cause();
    }
    return !refusal;
  });
  return refusal;
}

void restore_mode_at_the_end(const Config& config, int chip, bool shared) {
  Child::await_dismissal();
  ChildDriver driver(config.driver_prefix, config.driver_timeout);
  Child::say(set_mode_when_idle(driver, chip, shared).value_or(""));
}

}  // namespace

BorrowedShareMode::BorrowedShareMode(const HostHandles& host, int chip, bool was_shared)
    : host_(host),
      chip_(chip),
      was_shared_(was_shared),
      restorer_([&] { restore_mode_at_the_end(host.config, chip, was_shared); }) {}

std::optional<std::string> BorrowedShareMode::set(bool shared) const {
  return set_mode_when_idle(host_.driver, chip_, shared);
}

void BorrowedShareMode::restore(const char* check, Report& report) {
  restorer_.dismiss();
  const std::string failure = restorer_.read_line(host_.config.driver_timeout * 3).value_or("no answer");
  const char* mode = was_shared_ ? "on" : "off";
  if (failure.empty()) return report.ok(check, fmt::format("share mode is {} again", mode));
  report.problem(check, failure, fmt::format("sudo vnpuctl share {} {}", mode, chip_));
}

}  // namespace vnpu::doctor
