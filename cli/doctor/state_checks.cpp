#include <algorithm>

#include "cli/doctor/checks.hpp"
#include "cli/readiness/readiness.hpp"
#include "cli/readiness/state_directory.hpp"
#include "cli/view/table.hpp"

namespace vnpu::doctor {
namespace {

std::string destroy_command(const Chip& chip, int slice) {
  return fmt::format("sudo npu-smi set -t destroy-vnpu -i {} -c {} -v {}", chip.card, chip.index_in_card,
                     slice);
}

// A missing library has a finding of its own.
std::size_t bytes_for_limited_container() {
  try {
    return limiter_bytes(find_limiter_inputs({}));
  } catch (const Error&) {
    return 0;
  }
}

void check_directory_and_locks(const Examination& exam, Report& report) {
  const LeaseStore& store = exam.host.store;
  if (const auto fault = state_directory_fault(store, bytes_for_limited_container())) {
    report.problem("state.directory", Error(*fault));
  } else {
    report.ok("state.directory", store.folder() + " can be written");
  }
  if (const auto fault = lease_lock_fault(store)) report.problem("state.lock", Error(*fault));
  if (const auto fault = sharing_lock_fault()) report.problem("state.lock", Error(*fault));
  std::vector<int> slices;
  for (const Holding& holding : exam.survey.holdings) {
    if (holding.lease.slice) slices.push_back(holding.lease.slice->id);
  }
  for (const Refusal& fault : slice_lock_faults(store, slices)) report.problem("state.lock", Error(fault));
}

void check_damaged(const Examination& exam, Report& report) {
  for (const DamagedLease& lease : exam.survey.damaged) {
    const std::string file = exam.host.store.lease_file(lease.id);
    if (lease.newer_format) {
      report.problem("leases.newer", file + " is from a newer release, so what it holds is not counted",
                     "install that release again, or stop the container that it started");
    } else {
      report.problem("leases.damaged",
                     file + " and its spare copy cannot be read, so what it holds is not counted",
                     fmt::format("stop its container if that still runs, then: sudo rm {}.*",
                                 file.substr(0, file.rfind('.'))));
    }
  }
}

// An ended lease without a slice holds nothing back.
void check_ended(const Survey& survey, Report& report) {
  for (const Holding& holding : survey.holdings) {
    if (holding.state != Holding::ended || !holding.lease.slice) continue;
    const std::string what = fmt::format("{}, left by {},", describe_grant(holding.lease), holding.title());
    const std::string& failure = holding.lease.slice->last_failure;
    if (holding.cannot_be_freed()) {
      report.problem(
          "leases.stuck-slice", fmt::format("{} cannot be freed: {}", what, failure),
          "look at 'dmesg', reset the chip when it is idle if the fault lasts, and run: sudo vnpuctl gc");
    } else {
      report.warning("leases.leftover", what + " is not freed yet", "sudo vnpuctl gc");
    }
  }
}

void check_foreign_slices(const Survey& survey, Report& report) {
  for (const ChipSurvey& chip : survey.chips) {
    for (const Slice& slice : chip.slices.value_or(ChipSlices()).slices) {
      const auto names_it = [&](const Holding& holding) { return holding.lease.find(slice.id) != nullptr; };
      if (slice.used || std::ranges::any_of(survey.holdings, names_it)) continue;
      report.warning("leases.foreign-slice",
                     fmt::format("slice {} ({}) of chip {} is idle and not ours; failed starts under the "
                                 "vendor's runtime leave such slices",
                                 slice.id, slice.template_name, chip.chip.id),
                     "unless it is meant to stay: " + destroy_command(chip.chip, slice.id));
    }
  }
}

}  // namespace

void check_state(const Examination& exam, Report& report) {
  if (is_rootless()) {
    report.note("leases.unchecked", "only root can check leases and containers", "sudo vnpuctl doctor");
    return;
  }
  check_directory_and_locks(exam, report);
  const Survey& survey = exam.survey;
  const std::size_t ended = std::ranges::count(survey.holdings, Holding::ended, &Holding::state);
  report.ok("leases.count", counted(survey.holdings.size() - ended, "lease") + " in force");
  check_damaged(exam, report);
  check_ended(survey, report);
  check_foreign_slices(survey, report);
}

}  // namespace vnpu::doctor
