// Finds the container that the user has named.
#include <algorithm>

#include "cli/doctor/container/container_checks.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/engine/container_name.hpp"

namespace vnpu::doctor {
namespace {

constexpr std::size_t shortest_id_start = 4;

// Returns 0 unless the name is "pid:N".
int pid_in_name(const std::string& name) {
  const auto number = name.starts_with("pid:") ? parse_unsigned(name.substr(4)) : std::nullopt;
  return number && *number <= std::numeric_limits<int>::max() ? static_cast<int>(*number) : 0;
}

// Engines name a container's cgroup "ID" or "ENGINE-ID.scope".
bool is_cgroup_of(const std::string& cgroup, const std::string& id) {
  return base_name(cgroup) == id || cgroup.ends_with(fmt::format("-{}.scope", id)) ||
         std::ranges::any_of(split(cgroup, "/:-."), [&](std::string_view name) {
           return is_engine_id(name) && id.size() >= shortest_id_start && name.starts_with(id);
         });
}

std::optional<Process> process_if_alive(int pid) {
  try {
    return mount_namespace_of(pid) == 0 ? std::nullopt : std::optional(identify_process(pid));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The first process of a container without a lease is the oldest one in its cgroup.
std::optional<Process> find_init_by_cgroup(const std::string& id) {
  const std::uint64_t our_namespace = mount_namespace_of(::getpid());
  std::optional<Process> oldest;
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = static_cast<int>(parse_unsigned(name).value_or(0));
    const ProcessPlace place = pid == 0 ? ProcessPlace() : place_of_process(pid);
    if (place.mount_namespace == 0 || place.mount_namespace == our_namespace ||
        !is_cgroup_of(place.cgroup, id))
      continue;
    const std::optional<Process> process = process_if_alive(pid);
    if (process &&
        (!oldest || std::pair(process->start_time, pid) < std::pair(oldest->start_time, oldest->pid)))
      oldest = process;
  }
  return oldest;
}

bool is_meant(const Holding& holding, const std::string& name) {
  if (answers_to(holding.lease, holding.name, name)) return true;
  const int pid = pid_in_name(name);
  return pid != 0 && holding.visible && ContainerBoundary(holding.lease.holder.process.pid).holds(pid);
}

void report_out_of_sight(const Holding& holding, Report& report) {
  if (holding.state == Holding::starting) {
    report.problem("container.not-started",
                   fmt::format("{} is still being created by process {}", holding.title(),
                               holding.lease.holder.process.pid),
                   "try again in a moment, or see what that process is waiting for");
  } else {
    report.problem("container.unreadable",
                   holding.title() + " runs in a PID namespace that cannot be seen from here",
                   "run the doctor on the host itself");
  }
}

}  // namespace

void check_named_container(const Examination& exam, const std::string& name, Report& report) {
  std::vector<LivingContainer> containers;
  Report found;
  for (const Holding& holding : exam.survey.holdings) {
    if (holding.state == Holding::ended || !is_meant(holding, name)) continue;
    if (holding.visible) {
      containers.push_back({holding.lease.holder.process, holding.title(), &holding});
    } else {
      report_out_of_sight(holding, found);
    }
  }
  const std::string engine_id = containers.empty() ? EngineNames().id_of(name) : "";
  if (containers.empty() && found.empty()) {
    const int pid = pid_in_name(name);
    const auto init =
        pid != 0 ? process_if_alive(pid) : find_init_by_cgroup(engine_id.empty() ? name : engine_id);
    if (init) containers.push_back({*init, "container " + printable(name)});
  }
  found.append(check_containers(exam, containers));
  if (found.empty()) {
    report_absent_container(exam, name, engine_id, report);
  } else {
    report.append(found);
  }
}

}  // namespace vnpu::doctor
