#include "cli/doctor/doctor.hpp"

#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/patient.hpp"
#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/driver/chip_table.hpp"
#include "core/host/handles.hpp"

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

Report check_every_container(const Examination& exam) {
  Report report;
  for (const Holding& holding : exam.survey.holdings) {
    const Process& init = holding.lease.holder.process;
    if (!holding.visible || holding.files_hang) continue;
    Report one;
    one.attempt("container.unreadable", [&] {
      const Patient patient(exam, init.pid, holding.title(), &holding);
      check_confinement(exam, patient, one);
      check_access(exam, patient, one);
    });
    // One that ended meanwhile would seem to have lost everything.
    if (runs_here(init)) report.append(one);
  }
  report.drop_ok_and_notes();
  return report;
}

Report examine(const std::string& container) {
  Report report;
  ThisHost machine(check_configuration(report));
  const Survey survey = survey_host(machine.host);
  const Examination exam{machine.host, survey, list_device_nodes(machine.host.dev_folder)};
  if (container.empty()) check_software(machine.host.config, report);
  report.attempt("driver.files", [&] { check_driver(exam, report); });
  if (container.empty()) {
    check_leases(exam, report);
    report.append(check_every_container(exam));
  } else {
    report.drop_ok_and_notes();
    check_named_container(exam, container, report);
  }
  return report;
}

}  // namespace
}  // namespace doctor

int run_doctor(const DoctorOptions& options) {
  if (options.exercise) require_root("exercise the driver");
  if (!options.container.empty()) require_root("examine a container");
  const doctor::Report report = options.exercise ? doctor::exercise_driver(options.chip, options.cann)
                                                 : doctor::examine(options.container);
  options.json ? report.print_as_json() : report.print_as_text();
  return report.count(doctor::Severity::problem) == 0 ? exit_fine : exit_failed;
}

}  // namespace vnpu
