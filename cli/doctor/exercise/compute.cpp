#include <cmath>

#include "abi/cann.hpp"
#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/exercise/share_mode.hpp"
#include "cli/doctor/exercise/workload.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/sharing/chip_time.hpp"
#include "core/sharing/slots.hpp"
#include "core/sharing/terms.hpp"

namespace vnpu::doctor {
namespace {

// This holds the slots of one workload, under a name of its own, on chips that the exercise has leased.
class TrialSlots {
 public:
  TrialSlots(const std::string& directory, const std::string& name, const std::vector<int>& chips,
             GrantedDevice terms) {
    holder_.id = name;
    for (const int chip : chips) {
      terms.id = chip;
      holder_.devices.push_back(terms);
    }
    make_directories(directory + "/" + name, 0700);
    take_slots(directory + "/" + name, sharing_terms_of(holder_.devices), "");
  }
  TrialSlots(const TrialSlots&) = delete;
  TrialSlots& operator=(const TrialSlots&) = delete;
  ~TrialSlots() {
    try {
      free_slots(holder_);
    } catch (const Error& error) {
      log(LogLevel::warning, holder_.id, error.what());
    }
  }

  [[nodiscard]] const Lease& holder() const { return holder_; }
  void set_priority(Priority priority) {
    for (GrantedDevice& device : holder_.devices) device.priority = priority;
    update_slots(holder_);
  }

 private:
  Lease holder_;
};

class ComputeTrial {
 public:
  ComputeTrial(const HostHandles& host, const Lease& lease, const std::string& cann_library, Report& report)
      : host_(host), lease_(lease), cann_library_(cann_library), report_(report) {}

  // Returns false if this CANN cannot run the operator.
  bool try_alone() {
    {
      TrialSlots slots = take("doctor-alone", {.weight = default_weight});
      Workload workload = start(slots);
      if (const int status = warm_up(workload); status != cann::ok) {
        report_.note("compute.skipped",
                     fmt::format("compute sharing was not tried: CANN answered {}", status),
                     "install CANN's operator package for this chip");
        return false;
      }
      check_near("compute.counted", "the library counts a busy program's time", 100, 15,
                 [&] { return counted_part(slots, workload); });
    }
    TrialSlots slots = take("doctor-capped", {.compute_percent = 25});
    Workload workload = start(slots);
    (void)warm_up(workload);
    check_near("compute.cap", "a cap of 25 leaves a program a quarter of its rate", 25, 6, [&] {
      workload.begin(workload::Step::compute);
      return 100 * workload.await_rate().per_second / rate_alone_;
    });
    return true;
  }

  void try_together() {
    TrialSlots first_slots = take("doctor-first", {.weight = 300});
    TrialSlots second_slots = take("doctor-second", {.weight = 100});
    Workload first = start(first_slots);
    Workload second = start(second_slots);
    (void)warm_up(first);
    (void)warm_up(second);
    double both_rates = 0;
    const auto first_ones_part = [&] {
      first.begin(workload::Step::compute);
      second.begin(workload::Step::compute);
      const double first_rate = first.await_rate().per_second;
      both_rates = first_rate + second.await_rate().per_second;
      return 100 * first_rate / both_rates;
    };
    check_near("compute.weights", "weights of 300 and 100 give the first program three quarters", 75, 8,
               first_ones_part);
    report_.note("compute.turns", fmt::format("taking turns, the two reach {:.0f}% of one program's rate",
                                              100 * both_rates / rate_alone_));
    first_slots.set_priority(Priority::low);
    check_near("compute.priority", "a low priority leaves the chip to a busy neighbour", 0, 12,
               first_ones_part);
  }

 private:
  [[nodiscard]] TrialSlots take(const std::string& name, const GrantedDevice& terms) const {
    return {host_.store.container_folder(lease_.id), name, lease_.device_ids(), terms};
  }

  [[nodiscard]] Workload start(const TrialSlots& slots) const {
    return {host_, slots.holder(), cann_library_};
  }

  static int warm_up(Workload& workload) {
    if (const int status = workload.take(workload::Step::open).status; status != cann::ok) return status;
    workload.begin(workload::Step::warm_up);
    return workload.await_rate().status;
  }

  double counted_part(const TrialSlots& slots, Workload& workload) {
    const auto used_seconds = [&] {
      return read_chip_time(lease_.devices.front().id, slots.holder().id).value_or(ChipTime{}).used_seconds;
    };
    const double before = used_seconds();
    workload.begin(workload::Step::compute);
    const Workload::Rate rate = workload.await_rate();
    rate_alone_ = rate.per_second;
    return 100 * (used_seconds() - before) / rate.seconds;
  }

  // A busy host can spoil a measurement, so one that misses is repeated.
  void check_near(const char* check, const std::string& expectation, double wanted, double leeway,
                  const std::function<double()>& measure_percent) {
    constexpr int most_tries = 5;
    double percent = measure_percent();
    const auto is_near = [&] { return std::abs(percent - wanted) <= leeway; };
    for (int tries = 1; tries < most_tries && !is_near(); ++tries) percent = measure_percent();
    if (is_near()) return report_.ok(check, fmt::format("{}: {:.0f}%", expectation, percent));
    report_.warning(
        check, fmt::format("expected that {}, but measured {:.0f}%", expectation, percent),
        "try again on a quiet host, and if it stays so, attach this report to a bug report for vnpu-runtime");
  }

  const HostHandles& host_;
  const Lease& lease_;
  const std::string& cann_library_;
  Report& report_;
  double rate_alone_ = 0;
};

}  // namespace

void exercise_compute(const HostHandles& host, const std::vector<int>& chips, bool shared,
                      const std::string& cann_library, Report& report) {
  const Reservation reservation(host, chips);
  ComputeTrial trial(host, reservation.lease(), cann_library, report);
  if (!trial.try_alone()) return;
  BorrowedShareMode mode(host, chips.front(), shared);
  if (const auto refusal = mode.set(true)) {
    report.note("compute.skipped", "weights and priority were not tried: " + *refusal);
  } else {
    trial.try_together();
  }
  mode.restore("compute.restored", report);
}

}  // namespace vnpu::doctor
