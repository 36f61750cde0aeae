#include "cli/doctor/doctor.hpp"

#include "cli/doctor/container/container_checks.hpp"
#include "cli/doctor/exercise/exercise.hpp"
#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/survey_snapshot.hpp"
#include "cli/observe/surveyor.hpp"
#include "core/base/files.hpp"
#include "core/driver/chip_table.hpp"

namespace vnpu {
namespace doctor {
namespace {

Config check_configuration(Report& report) {
  Config config;
  PathChecker paths(is_rootless());
  report.attempt("config.file", [&] {
    config = load_config(paths);
    report.ok("config.file", stat_path(config_file)
                                 ? fmt::format("{} is valid", config_file)
                                 : fmt::format("no {}, so the defaults apply", config_file));
  });
  report.attempt("config.chip-table", [&] { (void)load_chip_table(paths); });
  return config;
}

// Whatever keeps the snapshot from being read also fails a check of its own, or the trial start.
Snapshot snapshot_or_nodes(const HostHandles& host, const Survey& survey) {
  try {
    return snapshot_of(host, survey);
  } catch (const Error&) {
    return {.config = host.config, .nodes = list_device_nodes(host.dev_folder)};
  }
}

void examine_host(const Examination& exam, Report& report) {
  check_software(exam.host.config, report);
  report.attempt("engine.unreadable", [&] { check_engines(report); });
  report.attempt("driver.files", [&] { check_driver(exam, report); });
  check_layout(exam, report);
  report.attempt("state.directory", [&] { check_state(exam, report); });
  // After another problem, the trial would mostly repeat that problem in other words.
  if (report.count(Severity::problem) == 0) report.attempt("start.trial", [&] { try_starts(exam, report); });
  report.attempt("container.unreadable", [&] { check_leased_containers(exam, report); });
}

Report examine(const std::string& container) {
  Report report;
  Surveyor surveyor(check_configuration(report));
  const Survey survey = surveyor.look();
  const Snapshot snapshot = snapshot_or_nodes(surveyor.host(), survey);
  const Examination exam{surveyor.host(), survey, snapshot};
  if (container.empty()) {
    examine_host(exam, report);
    return report;
  }
  report.attempt("driver.files", [&] { check_driver(exam, report); });
  report.drop_ok_and_notes();
  check_named_container(exam, container, report);
  return report;
}

}  // namespace
}  // namespace doctor

int run_doctor(const DoctorOptions& options) {
  if (options.exercise) require_root("exercise the driver");
  if (!options.container.empty()) require_root("examine a container");
  const doctor::Report report = options.exercise ? doctor::exercise_driver(options.chip, options.cann)
                                                 : doctor::examine(options.container);
  if (options.json) {
    report.print_as_json();
  } else {
    report.print_as_text();
  }
  return report.count(doctor::Severity::problem) == 0 ? exit_fine : exit_failed;
}

}  // namespace vnpu
