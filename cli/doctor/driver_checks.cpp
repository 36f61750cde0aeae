#include <algorithm>

#include "cli/doctor/checks.hpp"
#include "cli/view/table.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/discover/driver_files.hpp"
#include "core/discover/mount_list.hpp"
#include "core/driver/driver_error.hpp"
#include "core/driver/driver_install.hpp"

namespace vnpu::doctor {
namespace {

std::string small_file(const std::string& path) { return read_file(path, 1 << 20).value_or(""); }

// HCCL on the 950 reads only version 2.0. Versions 1.0 and 1.2 are for earlier chips.
void check_rank_table(const Examination& exam, const DriverFiles& files, Report& report) {
  constexpr const char* path = "/etc/hccl_rootinfo.json";
  const auto& chips = exam.survey.chips;
  if (chips.empty() || !contains(chips.front().chip.name, "950") ||
      std::ranges::count(files.mounts, path, &Mount::destination) == 0)
    return;
  const std::string version = text_member(Json::parse(small_file(path), nullptr, false), "version");
  if (version.starts_with("2.")) return;
  report.problem(
      "driver.rank-table",
      fmt::format("{} has version {}, and HCCL on these chips fails with EI0014 unless it is 2.0", path,
                  quote(version)),
      fmt::format(R"(list it under "mounts": {{"drop": [...]}} in {1}, or run: sudo mv {0} {0}.old)", path,
                  config_file));
}

void check_driver_files(const Examination& exam, const std::string& folder, PathChecker& paths,
                        Report& report) {
  const DriverFiles files = find_driver_files({}, exam.host.config, folder, exam.nodes, paths);
  for (const Advice& advice : files.left_out)
    report.warning("driver.files", "containers start, but we " + advice.problem, advice.fix);
  const auto is_mounted = [&](const DriverLibrary& library) {
    return std::ranges::any_of(
        files.mounts, [&](const Mount& mount) { return is_within(library.path, mount.destination); });
  };
  if (std::ranges::none_of(files.libraries, is_mounted) && !exam.nodes.look_like_a_board()) {
    report.warning("driver.files", "containers start, but get none of the driver's libraries",
                   fmt::format(R"(list {}/lib64 in {}/base.list, and keep it out of "mounts.drop" in {})",
                               standard_driver_folder, mount_list_folder, config_file));
  }
  check_rank_table(exam, files, report);
}

bool is_out_of_use(const Examination& exam, int chip) {
  return exam.snapshot.cordons.contains(chip) || !exam.host.config.allows(chip);
}

void check_health(const Examination& exam, Report& report) {
  for (const ChipSurvey& chip : exam.survey.chips) {
    if (chip.state.health == 0) continue;
    const std::string summary =
        fmt::format("the health of chip {} is '{}'", chip.chip.id, health_name(chip.state.health));
    const bool is_unused = is_out_of_use(exam, chip.chip.id);
    std::string fix =
        fmt::format("read its error codes with 'npu-smi info -t health -i {} -c {}'",
                    chip.chip.card < 0 ? chip.chip.logic_id : chip.chip.card, chip.chip.index_in_card);
    if (!is_unused) fix += fmt::format(", and until it is repaired: sudo vnpuctl cordon {}", chip.chip.id);
    report.add({"driver.health", chip.state.health < 2 || is_unused ? Severity::warning : Severity::problem,
                summary, fix});
  }
}

void check_silent_chips(const Examination& exam, Report& report) {
  for (const auto& [chip, error] : exam.survey.silent_chips) {
    const bool is_unused = is_out_of_use(exam, chip);
    std::string fix = "look at 'npu-smi info' and 'dmesg', and reset the chip or reboot";
    if (!is_unused) fix += fmt::format(", and until it is repaired: sudo vnpuctl cordon {}", chip);
    report.add(
        {"chips.silent", is_unused ? Severity::warning : Severity::problem, error.what_and_cause(), fix});
  }
}

void check_numbering(const Survey& survey, Report& report) {
  const auto differs = std::ranges::find_if(survey.chips, [](const ChipSurvey& chip) {
    return chip.chip.card >= 0 && chip.chip.card != chip.chip.id;
  });
  if (differs == survey.chips.end()) return;
  std::vector<int> on_card;
  for (const ChipSurvey& chip : survey.chips) {
    if (chip.chip.card == differs->chip.card) on_card.push_back(chip.chip.id);
  }
  report.note(
      "driver.card-ids",
      fmt::format("npu-smi's first column is the card, not the chip: card {} is ASCEND_VISIBLE_DEVICES={}",
                  differs->chip.card, join(on_card, ",")),
      "take ids from the first column of 'vnpuctl list'");
}

// A pool decides the share mode of its own chips.
void check_share_mode(const Examination& exam, Report& report) {
  std::vector<int> unshared;
  for (const ChipSurvey& chip : exam.survey.chips) {
    if (!chip.state.shared && exam.host.config.pool_of(chip.chip.id) == nullptr)
      unshared.push_back(chip.chip.id);
  }
  if (!unshared.empty()) {
    report.note(
        "driver.share-mode",
        fmt::format("share mode is off for {}, where a second container gets -8020", name_chips(unshared)),
        "to put several on one chip (driver 25.5 or later): sudo vnpuctl share on " + id_ranges(unshared));
  } else if (exam.host.config.pools.empty()) {
    report.ok("driver.share-mode", exam.survey.silent_chips.empty()
                                       ? "share mode is on for every chip"
                                       : "share mode is on for every chip that answers");
  }
}

void report_silent_driver(const Error& error, Report& report) {
  if (is_rootless()) {
    report.note("driver.answers", "the driver does not answer this user", "sudo vnpuctl doctor");
  } else if (error.fix() == usual_driver_fix) {
    // That fix sends its reader to the doctor.
    report.problem("driver.answers", error.what_and_cause(),
                   "look at 'npu-smi info' and 'dmesg', and load the driver again or reboot");
  } else {
    report.problem("driver.answers", error);
  }
}

void check_answers(const Examination& exam, const std::string& folder, Report& report) {
  const Survey& survey = exam.survey;
  if (survey.driver_error) {
    report_silent_driver(*survey.driver_error, report);
    return;
  }
  if (survey.chips.empty()) {
    report.problem("driver.answers", "the driver reports no chip", "check 'lspci -d 19e5:' and 'dmesg'");
    return;
  }
  report.ok("driver.answers",
            fmt::format("driver {} in {} reports {} ({})", driver_version(exam.host.config), folder,
                        counted(survey.cards.size(), "chip"), survey.chips.front().chip.name));
  check_silent_chips(exam, report);
  check_health(exam, report);
  check_numbering(survey, report);
  check_share_mode(exam, report);
}

}  // namespace

std::string driver_version(const Config& config) {
  PathChecker paths(is_rootless());
  return value_of_key(small_file(find_driver_folder(config.driver_prefix, paths) + "/version.info"),
                      "Version")
      .value_or("of unknown version");
}

void check_driver(const Examination& exam, Report& report) {
  PathChecker paths(is_rootless());
  const std::string folder = find_driver_folder(exam.host.config.driver_prefix, paths);
  // A board keeps its libraries elsewhere. On a server, containers would start without them.
  const bool has_libraries = exam.nodes.look_like_a_board() || stat_path(folder + "/lib64");
  if (!find_dcmi_library(folder, paths) || !has_libraries) {
    report.problem("driver.missing", "there is no Ascend driver in " + folder,
                   fmt::format(R"(install Huawei's driver, or set "driver_prefix" in {})", config_file));
    return;
  }
  check_answers(exam, folder, report);
  report.attempt("driver.files", [&] { check_driver_files(exam, folder, paths, report); });
  report.attempt("nodes.missing", [&] { check_nodes(exam, report); });
}

}  // namespace vnpu::doctor
