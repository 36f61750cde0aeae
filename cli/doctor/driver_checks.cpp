#include <unistd.h>

#include <algorithm>

#include "cli/doctor/checks.hpp"
#include "cli/view/table.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/discover/board.hpp"
#include "core/discover/driver_files.hpp"
#include "core/discover/nodes.hpp"
#include "core/driver/driver_install.hpp"
#include "core/host/stored_facts.hpp"

namespace vnpu::doctor {
namespace {

std::string small_file(const std::string& path) { return read_file(path, 1 << 20).value_or(""); }

// HCCL on the 950 reads version 2.0 only; 1.0 and 1.2 are for earlier chips.
void check_rank_table(const Examination& exam, const DriverFiles& files, Report& report) {
  constexpr const char* path = "/etc/hccl_rootinfo.json";
  const auto& chips = exam.survey.chips;
  if (chips.empty() || !contains(chips.front().chip.name, "950") ||
      std::ranges::count(files.mounts, path, &Mount::destination) == 0)
    return;
  const std::string version = text_member(Json::parse(small_file(path), nullptr, false), "version");
  if (version.starts_with("2.")) return;
  report.problem("driver.rank-table",
                 fmt::format("{} has version {}, and HCCL on these chips fails with EI0014 unless it is 2.0",
                             path, quote(version)),
                 fmt::format(R"(sudo mv {0} {0}.old, or list it under "mounts": {{"drop": [...]}} in {1})",
                             path, config_file));
}

void check_driver_files(const Examination& exam, const std::string& folder, PathChecker& paths,
                        Report& report) {
  const DriverFiles files = find_driver_files({}, exam.host.config, folder, exam.nodes, paths);
  for (const Advice& advice : files.left_out)
    report.warning("driver.files", "containers start, but we " + advice.problem, advice.fix);
  check_rank_table(exam, files, report);
}

void check_health(const Survey& survey, Report& report) {
  for (const ChipSurvey& chip : survey.chips) {
    if (chip.state.health == 0) continue;
    const std::string summary =
        fmt::format("the health of chip {} is '{}'", chip.chip.id, health_name(chip.state.health));
    const std::string fix =
        fmt::format("read its error codes: npu-smi info -t health -i {} -c {}",
                    chip.chip.card < 0 ? chip.chip.logic_id : chip.chip.card, chip.chip.index_in_card);
    chip.state.health < 2 ? report.warning("driver.health", summary, fix)
                          : report.problem("driver.health", summary, fix);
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

void check_share_mode(const Survey& survey, Report& report) {
  std::vector<int> unshared;
  for (const ChipSurvey& chip : survey.chips) {
    if (!chip.state.shared) unshared.push_back(chip.chip.id);
  }
  if (unshared.empty()) return report.ok("driver.share-mode", "share mode is on for every chip");
  report.note("driver.share-mode",
              fmt::format("share mode is off for {0} {1}, where a second container gets -8020",
                          unshared.size() == 1 ? "chip" : "chips", id_ranges(unshared)),
              fmt::format("to put several on one chip (driver 25.5 or later): sudo vnpuctl share on {}",
                          id_ranges(unshared)));
}

void check_answers(const Examination& exam, const std::string& folder, Report& report) {
  const Survey& survey = exam.survey;
  if (survey.driver_error && is_rootless())
    return report.note("driver.answers", "the driver does not answer this user", "sudo vnpuctl doctor");
  if (survey.driver_error) return report.problem("driver.answers", *survey.driver_error);
  if (survey.chips.empty())
    return report.problem("driver.answers", "the driver reports no chip",
                          "check 'lspci -d 19e5:' and 'dmesg'");
  report.ok("driver.answers",
            fmt::format("driver {} in {} reports {} ({})", driver_version(exam.host.config), folder,
                        counted(survey.chips.size(), "chip"), survey.chips.front().chip.name));
  check_health(survey, report);
  check_numbering(survey, report);
  check_share_mode(survey, report);
}

std::vector<std::string> missing_nodes(const Examination& exam) {
  const DeviceNodes& nodes = exam.nodes;
  std::vector<std::string> missing;
  if (!nodes.has("davinci_manager") && !nodes.has("davinci_manager_docker"))
    missing.emplace_back("/dev/davinci_manager");
  const auto& chips = exam.survey.chips;
  std::vector<Chip> known =
      is_rootless() || !chips.empty() ? std::vector<Chip>() : last_described_chips(exam.host);
  for (const ChipSurvey& chip : chips) known.push_back(chip.chip);
  if (has_lost_hdc_node(nodes, known)) missing.emplace_back("/dev/hisi_hdc");
  for (const Chip& chip : known) {
    // Some 950 boards name their nodes by logic id.
    if (!nodes.has_device(chip.id) && nodes.chips.size() < known.size())
      missing.push_back("/dev/" + node_name(chip.id));
  }
  if (known.empty() && nodes.chips.empty()) missing.emplace_back("/dev/davinciN");
  return missing;
}

// systemd names a container's devices by these links, and drops the rules that it cannot name at a reload.
void check_char_links(const std::vector<HostNode>& nodes, Report& report) {
  if (!stat_path("/run/systemd/system")) return;
  std::vector<std::string> paths;
  for (const HostNode& node : nodes) {
    if (!stat_path(fmt::format("/dev/char/{}:{}", node.major, node.minor))) paths.push_back(node.host_path);
  }
  if (paths.empty()) return;
  report.warning(
      "nodes.char-links",
      fmt::format(
          "/dev/char has no link to {}, so containers can lose their NPUs at 'systemctl daemon-reload'",
          counted(paths.size(), "node")),
      fmt::format(
          R"sh(as root, after each boot: mkdir -p /dev/char; for n in {}; do ln -sf $n /dev/char/$(printf %d:%d $(stat -c '0x%t 0x%T' $n)); done)sh",
          join(paths, " ")));
}

void check_user_access(const std::vector<HostNode>& nodes, Report& report) {
  for (const HostNode& node : nodes) {
    const auto status = stat_path(node.host_path);
    if (!status || (status->st_mode & 06) == 06) continue;
    if (::access(node.host_path.c_str(), R_OK | W_OK) == 0) {
      return report.note("nodes.rootless",
                         "you may open the nodes through a group, which a rootless container loses",
                         "podman run --group-add keep-groups, with crun as the real runtime");
    }
    return report.problem(
        "nodes.rootless",
        fmt::format("you may not open {}, so neither may your rootless containers", node.host_path),
        fmt::format("sudo usermod -aG {} $USER, log in again, and use podman run --group-add keep-groups",
                    status->st_gid));
  }
}

void check_nodes(const Examination& exam, Report& report) {
  if (const auto missing = missing_nodes(exam); !missing.empty()) {
    return report.problem(
        "nodes.missing", "the driver has not made " + join(missing),
        fmt::format(
            R"(look at 'dmesg' and load the driver; if it is only late after a boot, raise "device_wait_seconds" (now {}) in {})",
            exam.host.config.device_wait.count(), config_file));
  }
  std::vector<HostNode> nodes = find_control_nodes(exam.host.dev_folder, exam.nodes);
  for (const int id : exam.nodes.chips) nodes.push_back(find_device_node(exam.host.dev_folder, id));
  report.ok("nodes.present", fmt::format("chips {} and {}", id_ranges(exam.nodes.chips),
                                         counted(nodes.size() - exam.nodes.chips.size(), "control node")));
  check_char_links(nodes, report);
  if (is_rootless()) check_user_access(nodes, report);
}

void check_selinux(Report& report) {
  if (!small_file("/sys/fs/selinux/enforce").starts_with('1') ||
      !small_file("/sys/fs/selinux/booleans/container_use_devices").starts_with('0'))
    return;
  report.warning(
      "nodes.selinux",
      "SELinux is enforcing and container_use_devices is off, so labelled containers are denied the nodes",
      "sudo setsebool -P container_use_devices on");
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
  if (!find_dcmi_library(folder, paths)) {
    return report.problem(
        "driver.missing", "there is no Ascend driver in " + folder,
        fmt::format(R"(install Huawei's driver, or set "driver_prefix" in {})", config_file));
  }
  check_answers(exam, folder, report);
  report.attempt("driver.files", [&] { check_driver_files(exam, folder, paths, report); });
  report.attempt("nodes.missing", [&] { check_nodes(exam, report); });
  report.attempt("nodes.selinux", [&] { check_selinux(report); });
}

}  // namespace vnpu::doctor
