#include <fcntl.h>

#include <algorithm>

#include "cli/doctor/child.hpp"
#include "cli/doctor/patient.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/discover/nodes.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/plan/advice.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::string_view through_us =
    "start it with --runtime=ascend and ASCEND_VISIBLE_DEVICES, without --device or -v for the driver";

std::vector<int> granted_to(const Patient& patient) {
  return patient.holding != nullptr ? patient.holding->lease.device_ids() : patient.devices;
}

// A helper joins the cgroup and asks access(2), which obeys the device filter of v1 and v2 and opens nothing.
std::string denied_by_cgroup(int pid, const std::vector<HostNode>& nodes) {
  const std::string members = device_cgroup_folder(pid) + "/cgroup.procs";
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
      .read_line(std::chrono::seconds(10))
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

void check_file_modes(const Patient& patient, const std::vector<HostNode>& nodes, Report& report) {
  for (const HostNode& node : nodes) {
    const auto status = patient.status_of(node.path);
    if (!status || mode_allows(*status, patient.pid)) continue;
    return report.problem(
        "container.file-mode",
        fmt::format("the user of {} may not open {} (mode {:04o}, group {}), which gives -8005",
                    patient.title, node.path, status->st_mode & 0777, status->st_gid),
        fmt::format("{}; or add --group-add {} (rootless: --group-add keep-groups)", through_us,
                    status->st_gid));
  }
}

void check_nodes_inside(const Examination& exam, const Patient& patient, Report& report) {
  std::vector<HostNode> nodes = find_control_nodes(exam.host.dev_folder, exam.nodes);
  for (const int id : granted_to(patient)) {
    if (exam.nodes.has_device(id)) nodes.push_back(find_device_node(exam.host.dev_folder, id));
  }
  std::vector<std::string> missing;
  std::erase_if(nodes, [&](const HostNode& node) {
    const bool essential =
        contains(node.path, "davinci") || node.path == "/dev/hisi_hdc" || node.path == "/dev/devmm_svm";
    if (essential && !patient.has(node.path)) missing.push_back(node.path);
    return !patient.has(node.path);
  });
  if (!missing.empty())
    report.problem("container.node-missing",
                   fmt::format("{} lacks {}, which gives -8005", patient.title, join(missing)),
                   std::string(through_us));
  const std::string denied = denied_by_cgroup(patient.pid, nodes);
  if (!denied.empty()) {
    report.problem("container.cgroup",
                   fmt::format("the device cgroup of {} denies {}, which gives -8005; 'systemctl "
                               "daemon-reload' and 'runc update' drop rules that are not in the spec",
                               patient.title, denied),
                   "restart it, with --runtime=ascend in place of a hook or bind-mounted nodes");
  }
  check_file_modes(patient, nodes, report);
  if (missing.empty() && denied.empty())
    report.ok("container.nodes",
              fmt::format("{} has its nodes, and its device cgroup allows them", patient.title));
}

bool loader_finds(const Patient& patient, const std::string& library) {
  const std::string folders =
      patient.variable("LD_LIBRARY_PATH").substr(0, 64 << 10) + ":/usr/lib:/usr/lib64";
  return contains(patient.read("/etc/ld.so.cache"), library) ||
         std::ranges::any_of(split(folders, ":"), [&](std::string_view folder) {
           return patient.has(fmt::format("{}/{}", folder, library));
         });
}

void check_libraries(const Patient& patient, Report& report) {
  const std::string lib64 = std::string(standard_driver_folder) + "/lib64";
  for (const auto& [folder, library] :
       {std::pair("driver", "libascend_hal.so"), std::pair("common", "libc_sec.so")}) {
    if (loader_finds(patient, library)) continue;
    if (!patient.has(fmt::format("{}/{}/{}", lib64, folder, library))) {
      return report.problem("container.no-driver",
                            fmt::format("{} has no {}: the driver is not mounted", patient.title, library),
                            std::string(through_us) + ", and without NODRV in ASCEND_RUNTIME_OPTIONS");
    }
    return report.problem(
        "container.library-path",
        fmt::format("{} has {}, but not on the loader's path", patient.title, library),
        fmt::format("put {0}/common:{0}/driver in front of its LD_LIBRARY_PATH, as --runtime=ascend does",
                    lib64));
  }
  report.ok("container.libraries", fmt::format("{} can load the driver's libraries", patient.title));
}

void check_network_files(const Patient& patient, Report& report) {
  std::vector<std::string> missing;
  for (const char* path :
       {"/etc/hccn.conf", "/usr/local/Ascend/driver/tools/hccn_tool", "/usr/local/Ascend/driver/topo"}) {
    if (stat_path(path) && !patient.has(path)) missing.emplace_back(path);
  }
  if (missing.empty()) return;
  report.warning(
      "container.network-files",
      fmt::format("{} lacks the host's {}, so work across chips can fail or give wrong results",
                  patient.title, join(missing)),
      fmt::format(R"({}, and keep them out of "mounts": {{"drop"}} in {})", through_us, config_file));
}

// The number that the container's processes know a host's uid by.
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

void check_user_entry(const Patient& patient, Report& report) {
  const std::uint64_t uid = uid_inside(patient.pid);
  const std::string passwd = patient.read("/etc/passwd");
  const auto names_uid = [&](std::string_view line) {
    const std::size_t field = line.find(':', line.find(':') + 1);
    return field != std::string_view::npos && line.substr(field).starts_with(fmt::format(":{}:", uid));
  };
  if (uid == 0 || std::ranges::any_of(split(passwd, "\n"), names_uid)) return;
  report.warning(
      "container.passwd",
      fmt::format("{} runs as uid {}, which its /etc/passwd lacks; CANN and PyTorch look the user up",
                  patient.title, uid),
      fmt::format("add to the image: RUN useradd --uid {} app", uid));
}

void check_indices(const Examination& exam, const Patient& patient, Report& report) {
  const std::vector<int> granted = granted_to(patient);
  const std::vector<int> visible = visible_devices(patient.container, granted, exam.nodes.chips);
  const std::string indices = patient.variable(runtime_devices_variable);
  std::vector<std::string> order;
  order.reserve(visible.size());
  for (const int id : visible)
    order.push_back(fmt::format("{} {} is device {}", is_slice_id(id) ? "slice" : "chip", id, order.size()));
  if (const auto mistake = check_runtime_devices(indices, visible, granted)) {
    report.problem("container.indices",
                   fmt::format("{} has {}={}, which gives 107001: {}", patient.title,
                               runtime_devices_variable, quote(indices), mistake->cause),
                   fmt::format("set {}={}", runtime_devices_variable, mistake->right_value));
  } else {
    for (const Advice& advice : advise(patient.container, granted, exam.nodes.chips))
      report.warning("container.extra-chips", fmt::format("{}: {}", patient.title, advice.problem),
                     advice.fix);
  }
  report.note("container.order", fmt::format("inside {}, {}", patient.title, join(order)));
}

void check_chip_is_free(const Examination& exam, const Patient& patient, const ChipSurvey& chip,
                        Report& report) {
  const ContainerBoundary own(patient.pid);
  std::vector<std::string> rivals;
  for (const Holding* other : exam.survey.holders_of(chip.chip.id)) {
    if (other != patient.holding && !other->lease.privileged) rivals.push_back(other->title());
  }
  for (const OtherProcess& process : exam.survey.other_processes) {
    if (process.chip == chip.chip.id && process.in_container && !own.holds(process.pid))
      rivals.push_back(
          fmt::format("process {} ({}) of a container without a lease", process.pid, quote(process.command)));
  }
  if (rivals.empty()) return;
  if (!chip.state.shared) {
    report.problem(
        "container.busy-chip",
        fmt::format("{} has chip {} together with {}, and share mode is off: whichever opens it second gets "
                    "-8020 or -8005",
                    patient.title, chip.chip.id, join(rivals)),
        fmt::format("give one of them another chip, or stop both and run: sudo vnpuctl share on {}",
                    chip.chip.id));
  } else if (patient.holding == nullptr || patient.holding->lease.devices.front().memory_limit == 0) {
    report.warning(
        "container.no-limit",
        fmt::format(
            "{} shares chip {} with {} and has no memory limit, so vLLM counts their memory as its own",
            patient.title, chip.chip.id, join(rivals)),
        "start it with a limit, such as ASCEND_VNPU_MEMORY=16Gi");
  }
}

}  // namespace

void check_access(const Examination& exam, const Patient& patient, Report& report) {
  if (granted_to(patient).empty()) return;
  report.attempt("container.node-missing", [&] { check_nodes_inside(exam, patient, report); });
  check_libraries(patient, report);
  check_network_files(patient, report);
  check_user_entry(patient, report);
  check_indices(exam, patient, report);
  for (const int id : granted_to(patient)) {
    const ChipSurvey* chip = exam.survey.find_chip(id);
    if (chip != nullptr && !patient.container.privileged) check_chip_is_free(exam, patient, *chip, report);
  }
}

}  // namespace vnpu::doctor
