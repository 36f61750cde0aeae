#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/exercise/guest.hpp"
#include "cli/doctor/exercise/share_mode.hpp"
#include "core/base/text.hpp"

namespace vnpu::doctor {
namespace {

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
  BorrowedShareMode mode(host, chips.front(), shared);
  for (const bool shares : {false, true}) {
    if (const auto refusal = mode.set(shares)) {
      report.warning("sharing.mode", *refusal, "share mode needs driver 25.5 or later, on bare metal");
    } else if (shares) {
      try_shared(host, chips, report);
    } else {
      try_unshared(host, chips, report);
    }
  }
  mode.restore("sharing.restored", report);
}

}  // namespace vnpu::doctor
