#include "cli/doctor/container/container_checks.hpp"

#include <algorithm>
#include <ctime>

#include "cli/doctor/container/inspected_container.hpp"
#include "cli/observe/forked_reader.hpp"
#include "cli/observe/processes.hpp"
#include "cli/view/table.hpp"
#include "core/base/waiting.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::chrono::seconds wait_for_container_files{8};
// Every container is "created" for a moment, until its engine says "start".
constexpr std::chrono::seconds wait_for_engine_to_start{2};

void report_not_started(const LivingContainer& container, Report& report) {
  if (container.holding == nullptr) {
    report.problem("container.not-started", container.title + " was created and has not been started",
                   "start it or remove it with its engine");
    return;
  }
  const Lease& lease = container.holding->lease;
  const std::string root = lease.runtime_root.empty() ? "" : fmt::format("--root {} ", lease.runtime_root);
  report.problem(
      "container.not-started",
      fmt::format("{} was created {} ago and has not been started, and it holds {}", container.title,
                  short_duration(std::max<std::int64_t>(0, std::time(nullptr) - lease.created)),
                  describe_grant(lease)),
      fmt::format(
          "start it; if its engine has forgotten it, as after a crash: sudo vnpu-runtime {}delete --force {}",
          root, lease.container));
}

// This runs in a child of the reader.
std::string encoded_findings(const Examination& exam, const LivingContainer& container) {
  Report report;
  report.attempt("container.unreadable", [&] {
    const InspectedContainer inspected(exam, container.init.pid, container.title, container.holding);
    check_confinement(exam, inspected, report);
    if (inspected.granted_devices().empty()) return;
    check_access(exam, inspected, report);
    check_driver_inside(exam, inspected, report);
  });
  return report.encode(ForkedReader::largest_answer);
}

Report report_of_answer(const LivingContainer& container, const std::optional<std::string>& answer) {
  if (answer) return Report::decode(*answer);
  Report report;
  report.problem(
      "container.files-hang",
      fmt::format("a file system of {} has not answered for {} s, so the container cannot be examined",
                  container.title, wait_for_container_files.count()),
      "repair the NFS or FUSE server behind its mounts, or restart the container");
  return report;
}

}  // namespace

Report check_containers(const Examination& exam, const std::vector<LivingContainer>& containers) {
  const auto is_waiting = [](const LivingContainer& container) {
    return waits_for_start(container.init.pid);
  };
  wait_until(wait_for_engine_to_start, [&] { return std::ranges::none_of(containers, is_waiting); });

  Report report;
  std::vector<const LivingContainer*> started;
  std::vector<ForkedReader::Read> reads;
  for (const LivingContainer& container : containers) {
    // A container that has not been started may still have the host's root, so its files are not read.
    if (is_waiting(container)) {
      report_not_started(container, report);
      continue;
    }
    started.push_back(&container);
    reads.push_back(
        {std::to_string(reads.size()), [&exam, &container] { return encoded_findings(exam, container); }});
  }
  const std::vector<std::optional<std::string>> answers = ForkedReader(wait_for_container_files).run(reads);
  for (std::size_t index = 0; index < started.size(); ++index) {
    const LivingContainer& container = *started[index];
    // A container that has ended meanwhile would seem to have lost everything.
    if (!runs_here(container.init)) continue;
    report.append(report_of_answer(container, answers[index]));
    if (container.holding != nullptr) check_fits_layout(exam, *container.holding, report);
  }
  return report;
}

void check_leased_containers(const Examination& exam, Report& report) {
  std::vector<LivingContainer> containers;
  for (const Holding& holding : exam.survey.holdings) {
    if (holding.visible) containers.push_back({holding.lease.holder.process, holding.title(), &holding});
  }
  Report found = check_containers(exam, containers);
  found.drop_ok_and_notes();
  report.append(found);
}

}  // namespace vnpu::doctor
