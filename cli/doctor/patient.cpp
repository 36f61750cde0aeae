#include "cli/doctor/patient.hpp"

#include <linux/capability.h>

#include <algorithm>

#include "cli/observe/container_files.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::size_t shortest_id_start = 4;

// Engines name a container's cgroup "ID" or "ENGINE-ID.scope".
bool is_in_cgroup_of(int pid, const std::string& id) {
  const std::string cgroups = read_process_file(pid, "cgroup");
  const std::string path = device_cgroup_folder(pid);
  const auto names = split(cgroups, "/:-.\n");
  return base_name(path) == id || path.ends_with(fmt::format("-{}.scope", id)) ||
         std::ranges::any_of(names, [&](std::string_view name) {
           return name.size() == 64 && id.size() >= shortest_id_start && name.starts_with(id);
         });
}

// The oldest process of a container that has no lease.
std::optional<int> find_init(const std::string& id) {
  if (id.starts_with("pid:")) {
    const auto pid = static_cast<int>(parse_unsigned(id.substr(4)).value_or(0));
    return mount_namespace_of(pid) == 0 ? std::nullopt : std::optional(pid);
  }
  std::optional<std::pair<std::uint64_t, int>> oldest;
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = static_cast<int>(parse_unsigned(name).value_or(0));
    const std::uint64_t space = mount_namespace_of(pid);
    if (space == 0 || space == mount_namespace_of(::getpid()) || !is_in_cgroup_of(pid, id)) continue;
    const auto status = parse_process_stat(read_process_file(pid, "stat"));
    if (status && (!oldest || std::pair(status->start_time, pid) < *oldest))
      oldest = {status->start_time, pid};
  }
  return oldest ? std::optional(oldest->second) : std::nullopt;
}

// The error that ended its last start, if that is the last that the log has on it.
std::optional<std::string> last_refusal(const std::string& id) {
  const std::string text = read_file(log_file, 64 << 20).value_or("");
  std::optional<std::string> refusal;
  const std::string mark = fmt::format(" [{}{}", id, id.size() >= 12 ? "" : "]");
  for (const std::string_view line : split(text, "\n")) {
    const std::size_t at = line.find(" [");
    if (at == std::string_view::npos || !line.substr(at).starts_with(mark)) continue;
    if (line.substr(0, at).ends_with("error")) refusal = trim(line.substr(line.find(']') + 1));
    if (contains(line, "] granted ")) refusal.reset();
  }
  return refusal;
}

void report_absent(const std::string& name, const std::string& id, Report& report) {
  const auto refusal = last_refusal(id);
  if (!refusal) {
    throw Error("cannot examine " + quote(name), "no running container has that name or id",
                "start it, see 'vnpuctl status', or name one of its processes as pid:N");
  }
  const std::size_t cut = std::min(refusal->rfind("; "), refusal->size());
  report.problem("container.refused",
                 fmt::format("the start of container {} was refused: {}", name, refusal->substr(0, cut)),
                 refusal->substr(std::min(cut + 2, refusal->size())));
}

void check_patient(const Examination& exam, const Patient& patient, Report& report) {
  check_confinement(exam, patient, report);
  check_access(exam, patient, report);
}

}  // namespace

Patient::Patient(const Examination& exam, int init_pid, std::string container_title,
                 const Holding* its_holding)
    : pid(living_thread_of(init_pid)),
      title(std::move(container_title)),
      holding(its_holding),
      root(fmt::format("/proc/{}/root", pid)) {
  const std::string environment = read_process_file(pid, "environ");
  for (const std::string_view entry : split(environment, std::string_view("\0", 1))) {
    if (const std::size_t equals = entry.find('='); equals != std::string_view::npos)
      container.env[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
  }
  // A program that sets its title writes over all of that.
  if (holding != nullptr && !container.env.contains("LD_LIBRARY_PATH") && !container.env.contains("PATH"))
    container.env.merge(holding->lease.environment.changes_to({}));
  devices = HostDevices(exam.nodes).inside(root);
  for (const int id : devices) container.device_paths.push_back(fmt::format("/dev/davinci{}", id));
  const bool may_administer =
      (std::strtoull(process_status(pid, "CapBnd").c_str(), nullptr, 16) >> CAP_SYS_ADMIN & 1) != 0;
  container.privileged = holding != nullptr ? holding->lease.privileged
                                            : may_administer && !devices.empty() &&
                                                  std::ranges::includes(devices, exam.nodes.chips);
}

bool Patient::has(const std::string& path) const { return static_cast<bool>(root.resolve(path)); }

std::optional<struct stat> Patient::status_of(const std::string& path) const {
  struct stat status {};
  return ::fstat(root.resolve(path).get(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::string Patient::read(const std::string& path) const {
  try {
    return root.read(path, 4 << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

void check_named_container(const Examination& exam, const std::string& name, Report& report) {
  bool found = false;
  for (const Holding& holding : exam.survey.holdings) {
    if (!holding.visible || !answers_to(holding.lease, holding.name, name)) continue;
    check_patient(exam, Patient(exam, holding.lease.holder.process.pid, holding.title(), &holding), report);
    found = true;
  }
  if (found) return;
  const std::string named = EngineNames().id_of(name);
  const std::string& id = named.empty() ? name : named;
  const auto pid = find_init(id);
  pid ? check_patient(exam, Patient(exam, *pid, "container " + printable(name), nullptr), report)
      : report_absent(name, id, report);
}

}  // namespace vnpu::doctor
