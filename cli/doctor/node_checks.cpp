#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/configure/host/host.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/readiness/readiness.hpp"
#include "cli/view/table.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/board.hpp"
#include "core/discover/nodes.hpp"
#include "core/host/seen_chips.hpp"
#include "core/host/stored_facts.hpp"

namespace vnpu::doctor {
namespace {

std::vector<std::string> missing_nodes(const Examination& exam) {
  const DeviceNodes& nodes = exam.nodes;
  std::vector<std::string> missing;
  if (!nodes.has("davinci_manager") && !nodes.has("davinci_manager_docker"))
    missing.emplace_back("/dev/davinci_manager");
  const auto& chips = exam.survey.chips;
  std::vector<Chip> known =
      is_rootless() || !chips.empty() ? std::vector<Chip>() : last_described_chips(exam.host);
  for (const ChipSurvey& chip : chips) known.push_back(chip.chip);
  // A user to whom the driver does not answer cannot tell a board from a server.
  if ((!known.empty() || !is_rootless()) && has_lost_hdc_node(nodes, known))
    missing.emplace_back("/dev/hisi_hdc");
  for (const Chip& chip : known) {
    const bool has_own_finding = std::ranges::count(exam.snapshot.missing_chips, chip.id) != 0;
    // Some 950 boards name their nodes by logic id.
    if (!nodes.has_device(chip.id) && nodes.chips.size() < known.size() && !has_own_finding)
      missing.push_back("/dev/" + node_name(chip.id));
  }
  if (nodes.chips.empty() && (known.empty() || missing.empty())) missing.emplace_back("/dev/davinciN");
  return missing;
}

// Returns whether a directory keeps the driver from making a node that this host needs.
bool report_blocked_nodes(const Examination& exam, std::vector<std::string> needed, Report& report) {
  for (const int chip : exam.snapshot.missing_chips) {
    if (!exam.snapshot.cordons.contains(chip)) needed.push_back("/dev/" + node_name(chip));
  }
  if (exam.nodes.chips.empty()) needed.emplace_back("/dev/davinci0");
  bool found = false;
  for (const std::string& path : std::set(needed.begin(), needed.end())) {
    const auto blocked = check_place_of_node(exam.nodes, base_name(path));
    if (blocked) report.problem("nodes.missing", Error(*blocked).what_and_cause(), blocked->fix);
    found |= blocked.has_value();
  }
  return found;
}

// `docker run -v` leaves a directory if it runs before the driver is loaded. A start takes these nodes for
// absent, and the container then cannot use its chips.
void check_optional_nodes(const Examination& exam, Report& report) {
  for (const char* name : {"devmm_svm", "hisi_hdc"}) {
    const std::string path = fmt::format("{}/{}", exam.host.dev_folder, name);
    if (const auto status = stat_path(path); !status || S_ISCHR(status->st_mode)) continue;
    report.problem("nodes.missing", path + " is no character device, so containers do not get it",
                   "remove whatever is there, and reload the driver");
  }
}

void check_missing_chips(const Examination& exam, Report& report) {
  const std::vector<int>& missing = exam.snapshot.missing_chips;
  if (missing.empty()) return;
  // A cordon shows that the operator knows.
  const bool is_known =
      std::ranges::all_of(missing, [&](int chip) { return exam.snapshot.cordons.contains(chip); });
  report.add(
      {"chips.missing", is_known ? Severity::warning : Severity::problem,
       fmt::format("this host has had {}, and the driver has made no device node for {} now",
                   name_chips(missing), missing.size() == 1 ? "it" : "them"),
       "look at 'npu-smi info' and 'dmesg'; if a chip was removed for good, take it out of its pool and "
       "forget it: sudo rm " +
           seen_chips_file(exam.host)});
}

// Other versions of runc, and crun, name a device to systemd by its numbers.
std::optional<std::string> runtime_that_needs_char_links() {
  using Numbers = decltype(RuntimeVersion::numbers);
  for (const RuntimeStatus& runtime : real_runtimes()) {
    const auto version = runtime.path.empty() ? std::nullopt : runtime_version(runtime.path);
    if (version && version->name == "runc" && version->numbers >= Numbers{1, 1, 3} &&
        version->numbers < Numbers{1, 1, 7})
      return version->line;
  }
  return std::nullopt;
}

bool gives_npus_without_shim(const Survey& survey) {
  return has_cdi_file() || std::ranges::any_of(survey.other_processes, &OtherProcess::in_container);
}

// The shim makes the links for its own containers, so only other containers can suffer.
void check_char_links(const Examination& exam, const std::vector<HostNode>& nodes, Report& report) {
  if (!stat_path("/run/systemd/system")) return;
  std::vector<std::string> paths;
  for (const HostNode& node : nodes) {
    if (!stat_path(fmt::format("/dev/char/{}:{}", node.major, node.minor))) paths.push_back(node.host_path);
  }
  if (paths.empty() || !gives_npus_without_shim(exam.survey)) return;
  const std::optional<std::string> runtime = runtime_that_needs_char_links();
  if (!runtime) return;
  report.warning(
      "nodes.char-links",
      fmt::format(
          "/dev/char has no link to {}, so under {} a container that gets its NPUs by CDI or --device "
          "loses them at 'systemctl daemon-reload'",
          counted(paths.size(), "device node"), *runtime),
      fmt::format(
          R"sh(update runc to 1.1.7 or later, or run as root after each boot: mkdir -p /dev/char; for n in {}; do ln -sf $n /dev/char/$(printf %d:%d $(stat -c '0x%t 0x%T' $n)); done)sh",
          join(paths, " ")));
}

bool is_open_to_all(const struct stat& node) { return (node.st_mode & 06) == 06; }

// The driver gives new nodes the mode of the first chip node that was opened, and in a container that is
// 0666.
void check_slice_modes(const Examination& exam, Report& report) {
  const auto path_of = [&](int id) { return fmt::format("{}/{}", exam.host.dev_folder, node_name(id)); };
  const auto chip = stat_path(path_of(exam.nodes.chips.front()));
  if (!chip || is_open_to_all(*chip)) return;
  std::vector<std::string> open;
  for (const int id : exam.nodes.slices) {
    if (const auto slice = stat_path(path_of(id)); slice && is_open_to_all(*slice))
      open.push_back(path_of(id));
  }
  if (open.empty()) return;
  report.warning("nodes.slice-mode",
                 fmt::format("every user of this host may open {}, though not the chips", join(open)),
                 "run 'npu-smi info' after each boot before any container starts, and now: sudo chmod o-rw " +
                     join(open, " "));
}

void check_user_access(const std::vector<HostNode>& nodes, Report& report) {
  for (const HostNode& node : nodes) {
    const auto status = stat_path(node.host_path);
    if (!status || is_open_to_all(*status)) continue;
    if (::access(node.host_path.c_str(), R_OK | W_OK) == 0) {
      report.note("nodes.rootless",
                  "you may open the nodes through a group, which a rootless container loses",
                  "podman run --group-add keep-groups, with crun as the real runtime");
    } else {
      report.problem(
          "nodes.rootless",
          fmt::format("you may not open {}, so neither may your rootless containers", node.host_path),
          fmt::format("sudo usermod -aG {} $USER, log in again, and use podman run --group-add keep-groups",
                      status->st_gid));
    }
    return;
  }
}

void check_selinux(Report& report) {
  if (!configure::text_or_nothing("/sys/fs/selinux/enforce").starts_with('1') ||
      !configure::text_or_nothing("/sys/fs/selinux/booleans/container_use_devices").starts_with('0'))
    return;
  report.warning(
      "nodes.selinux",
      "SELinux is enforcing and container_use_devices is off, so labelled containers are denied the nodes",
      "sudo setsebool -P container_use_devices on");
}

}  // namespace

void check_nodes(const Examination& exam, Report& report) {
  check_selinux(report);
  const std::vector<std::string> missing = missing_nodes(exam);
  if (report_blocked_nodes(exam, missing, report)) return;
  if (!missing.empty()) {
    report.problem(
        "nodes.missing", "the driver has not made " + join(missing),
        fmt::format(
            R"(look at 'dmesg' and load the driver; if it is only late after a boot, raise "device_wait_seconds" (now {}) in {})",
            exam.host.config.device_wait.count(), config_file));
    return;
  }
  std::vector<HostNode> nodes = find_control_nodes(exam.host.dev_folder, exam.nodes);
  for (const int id : exam.nodes.chips) nodes.push_back(find_device_node(exam.host.dev_folder, id));
  report.ok("nodes.present", fmt::format("{} and {}", name_chips(exam.nodes.chips),
                                         counted(nodes.size() - exam.nodes.chips.size(), "control node")));
  check_optional_nodes(exam, report);
  check_missing_chips(exam, report);
  check_slice_modes(exam, report);
  check_char_links(exam, nodes, report);
  if (is_rootless()) check_user_access(nodes, report);
}

}  // namespace vnpu::doctor
