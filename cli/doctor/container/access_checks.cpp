#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "cli/doctor/child.hpp"
#include "cli/doctor/container/inspected_container.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/nodes.hpp"
#include "core/driver/ids.hpp"
#include "core/plan/advice.hpp"

namespace vnpu::doctor {
namespace {

// A child joins the cgroup and asks access(2), which obeys the device filter of v1 and v2 and opens nothing.
std::string denied_by_cgroup(int pid, const std::vector<HostNode>& nodes) {
  const std::string cgroup = device_cgroup_folder(pid);
  // The cgroup of a paused container would freeze the child.
  if (contains(read_file(cgroup + "/cgroup.events", 4096).value_or(""), "frozen 1")) return "";
  const std::string members = cgroup + "/cgroup.procs";
  return Child([&] {
           const UniqueFd file(::open(members.c_str(), O_WRONLY | O_CLOEXEC));
           if (::write(file.get(), "0", 1) != 1) return;
           std::vector<std::string> denied;
           for (const HostNode& node : nodes) {
             if (::access(node.host_path.c_str(), R_OK | W_OK) != 0 && errno == EPERM)
               denied.push_back(node.path);
           }
           Child::say(join(denied));
         })
      .read_line(std::chrono::seconds(5))
      .value_or("");
}

bool mode_allows(const struct stat& node, int pid) {
  const auto ids = [&](const char* key) { return process_status(pid, key); };
  const auto has_id = [](const std::string& list, unsigned id) {
    return std::ranges::count(split(list, " \t"), std::to_string(id)) != 0;
  };
  const bool overrides = has_id(ids("Uid"), 0);
  const int shift =
      has_id(ids("Uid"), node.st_uid) ? 6 : (has_id(ids("Gid") + " " + ids("Groups"), node.st_gid) ? 3 : 0);
  return overrides || (node.st_mode >> shift & 06) == 06;
}

void check_file_modes(const InspectedContainer& inspected, const std::vector<HostNode>& nodes,
                      Report& report) {
  for (const HostNode& node : nodes) {
    const auto status = inspected.status_of(node.path);
    if (!status || mode_allows(*status, inspected.pid)) continue;
    report.problem("container.file-mode",
                   fmt::format("the user of {} may not open {} (mode {:04o}, group {}), which gives -8005",
                               inspected.title, node.path, status->st_mode & 0777, status->st_gid),
                   fmt::format("{}; or add --group-add {} (rootless: --group-add keep-groups)",
                               start_through_shim, status->st_gid));
    return;
  }
}

// The driver gets new major numbers when it is loaded again. The minor may differ because the user has
// renamed a chip.
std::vector<std::string> nodes_of_earlier_driver(const InspectedContainer& inspected,
                                                 const std::vector<HostNode>& nodes) {
  std::vector<std::string> stale;
  for (const HostNode& node : nodes) {
    const auto status = inspected.status_of(node.path);
    if (status && S_ISCHR(status->st_mode) && major(status->st_rdev) != node.major)
      stale.push_back(node.path);
  }
  return stale;
}

// Returns whether the cgroup denies any of the nodes.
bool check_device_cgroup(const InspectedContainer& inspected, const std::vector<HostNode>& nodes,
                         Report& report) {
  const std::string denied = denied_by_cgroup(inspected.pid, nodes);
  if (denied.empty()) return false;
  report.problem(
      "container.cgroup",
      fmt::format("the device cgroup of {} denies {}, which gives -8005; 'systemctl daemon-reload' and "
                  "'runc update' can take a rule away",
                  inspected.title, denied),
      inspected.holding == nullptr
          ? std::string(start_through_shim)
          : "restart the container; to prevent this, use --runtime=ascend in place of the hook alone, "
            "and runc 1.1.7 or later");
  return true;
}

void check_nodes_inside(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  std::vector<HostNode> nodes = find_control_nodes(exam.host.dev_folder, exam.nodes);
  for (const int id : inspected.granted_devices()) {
    if (exam.nodes.has_device(id)) nodes.push_back(find_device_node(exam.host.dev_folder, id));
  }
  std::vector<std::string> missing;
  std::erase_if(nodes, [&](const HostNode& node) {
    const bool essential =
        contains(node.path, "davinci") || node.path == "/dev/hisi_hdc" || node.path == "/dev/devmm_svm";
    // The user may have given a chip under another chip's name.
    const std::optional<int> id = device_id_of(node.path);
    const bool is_renamed = id && std::ranges::count(inspected.devices, *id) != 0;
    if (essential && !is_renamed && !inspected.has(node.path)) missing.push_back(node.path);
    return !inspected.has(node.path);
  });
  if (!missing.empty()) {
    report.problem("container.node-missing",
                   fmt::format("{} lacks {}, which gives -8005", inspected.title, join(missing)),
                   std::string(inspected.holding == nullptr ? start_through_shim : "restart the container"));
  }
  if (const std::vector<std::string> stale = nodes_of_earlier_driver(inspected, nodes); !stale.empty()) {
    report.problem("container.stale-node",
                   fmt::format("{} has {} from before the driver was loaded again, which gives -8005",
                               inspected.title, join(stale)),
                   "restart the container");
    return;
  }
  const bool denied = check_device_cgroup(inspected, nodes, report);
  check_file_modes(inspected, nodes, report);
  if (missing.empty() && !denied)
    report.ok("container.nodes",
              fmt::format("{} has its nodes, and its device cgroup allows them", inspected.title));
}

void check_network_files(const InspectedContainer& inspected, Report& report) {
  std::vector<std::string> missing;
  for (const char* path :
       {"/etc/hccn.conf", "/usr/local/Ascend/driver/tools/hccn_tool", "/usr/local/Ascend/driver/topo"}) {
    if (stat_path(path) && !inspected.has(path)) missing.emplace_back(path);
  }
  if (missing.empty()) return;
  report.warning(
      "container.network-files",
      fmt::format("{} lacks the host's {}, so work across chips can fail or give wrong results",
                  inspected.title, join(missing)),
      fmt::format(R"({}, and keep them out of "mounts": {{"drop"}} in {})", start_through_shim, config_file));
}

// Returns the uid of a process as the container's own user namespace shows it.
std::uint64_t uid_inside(int pid) {
  const std::string uids = process_status(pid, "Uid");
  const std::uint64_t uid = parse_unsigned(uids.substr(0, uids.find('\t'))).value_or(0);
  const std::string map = read_process_file(pid, "uid_map");
  const auto words = split(map, " \n");
  for (std::size_t i = 0; i + 2 < words.size(); i += 3) {
    const auto number = [&](std::size_t offset) { return parse_unsigned(words[i + offset]).value_or(0); };
    if (uid >= number(1) && uid - number(1) < number(2)) return number(0) + uid - number(1);
  }
  return uid;
}

void check_user_entry(const InspectedContainer& inspected, Report& report) {
  const std::uint64_t uid = uid_inside(inspected.pid);
  const std::string passwd = inspected.read("/etc/passwd");
  const auto names_uid = [&](std::string_view line) {
    const std::size_t field = line.find(':', line.find(':') + 1);
    return field != std::string_view::npos && line.substr(field).starts_with(fmt::format(":{}:", uid));
  };
  if (uid == 0 || std::ranges::any_of(split(passwd, "\n"), names_uid)) return;
  report.warning(
      "container.passwd",
      fmt::format("{} runs as uid {}, which its /etc/passwd lacks; CANN and PyTorch look the user up",
                  inspected.title, uid),
      fmt::format("add to the image: RUN useradd --uid {} app", uid));
}

void check_indices(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  const std::vector<int> granted = inspected.granted_devices();
  const std::vector<int> visible = visible_devices(inspected.container, granted, exam.nodes.chips);
  const std::string indices = inspected.variable(runtime_devices_variable);
  std::vector<std::string> order;
  order.reserve(visible.size());
  for (const int id : visible)
    order.push_back(fmt::format("{} {} is device {}", is_slice_id(id) ? "slice" : "chip", id, order.size()));
  Container corrected = inspected.container;
  if (const auto mistake = check_runtime_devices(indices, visible, granted)) {
    report.problem("container.indices",
                   fmt::format("{} has {}={}, which gives 107001: {}", inspected.title,
                               runtime_devices_variable, quote(indices), mistake->cause),
                   fmt::format("set {}={}", runtime_devices_variable, mistake->right_value));
    corrected.env[runtime_devices_variable] = mistake->right_value;
  }
  // These are the warnings that the container's start has logged.
  for (const Advice& advice : advise(corrected, granted, exam.nodes.chips))
    report.warning("container.extra-chips", fmt::format("{}: {}", inspected.title, advice.problem),
                   advice.fix);
  report.note("container.order", fmt::format("inside {}, {}", inspected.title, join(order)));
}

void check_chip_is_free(const Examination& exam, const InspectedContainer& inspected, const ChipSurvey& chip,
                        Report& report) {
  const ContainerBoundary own(inspected.pid);
  std::vector<std::string> rivals;
  for (const Holding* other : exam.survey.holders_of(chip.chip.id)) {
    if (other != inspected.holding && !other->lease.privileged) rivals.push_back(other->title());
  }
  for (const OtherProcess& process : exam.survey.other_processes) {
    if (process.chip == chip.chip.id && process.in_container && !own.holds(process.pid))
      rivals.push_back(
          fmt::format("process {} ({}) of a container without a lease", process.pid, quote(process.command)));
  }
  if (rivals.empty()) return;
  if (constexpr std::size_t most_named = 4; rivals.size() > most_named + 1) {
    rivals[most_named] = fmt::format("and {} more", rivals.size() - most_named);
    rivals.resize(most_named + 1);
  }
  if (!chip.state.shared) {
    report.problem(
        "container.busy-chip",
        fmt::format("{} has chip {} together with {}, and share mode is off: whichever opens it second gets "
                    "-8020 or -8005",
                    inspected.title, chip.chip.id, join(rivals)),
        fmt::format("give one of them another chip, or stop both and run: sudo vnpuctl share on {}",
                    chip.chip.id));
  } else if (inspected.holding == nullptr || inspected.holding->lease.devices.front().memory_limit == 0) {
    report.warning(
        "container.no-limit",
        fmt::format(
            "{} shares chip {} with {} and has no memory limit, so vLLM counts their memory as its own",
            inspected.title, chip.chip.id, join(rivals)),
        "start it with a limit, such as ASCEND_VNPU_MEMORY=16Gi");
  }
}

}  // namespace

void check_access(const Examination& exam, const InspectedContainer& inspected, Report& report) {
  report.attempt("container.node-missing", [&] { check_nodes_inside(exam, inspected, report); });
  check_network_files(inspected, report);
  check_user_entry(inspected, report);
  check_indices(exam, inspected, report);
  for (const int id : inspected.granted_devices()) {
    const ChipSurvey* chip = exam.survey.find_chip(id);
    if (chip != nullptr && !inspected.container.privileged)
      check_chip_is_free(exam, inspected, *chip, report);
  }
}

}  // namespace vnpu::doctor
