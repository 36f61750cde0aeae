#include <unistd.h>

#include <algorithm>

#include "cli/configure/engine_status.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
#include "cli/doctor/checks.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::doctor {
namespace {

bool any_file_mentions(const std::string& directory, std::string_view word) {
  return ::access(directory.c_str(), R_OK) == 0 &&
         std::ranges::any_of(list_directory(directory), [&](const std::string& name) {
           return contains(configure::text_or_nothing(fmt::format("{}/{}", directory, name)), word);
         });
}

// A runtime of ours or the vendor's, the hook alone and CDI can each give a container NPUs.
bool has_way_to_give_npus(const std::vector<EngineStatus>& engines) {
  return std::ranges::any_of(engines,
                             [](const EngineStatus& engine) {
                               return !engine.ascend_path.empty() || !engine.vendor_uses.empty() ||
                                      engine.may_serve_unread;
                             }) ||
         has_cdi_file() || any_file_mentions("/etc/containers/oci/hooks.d", "vnpu-hook") ||
         any_file_mentions("/usr/share/containers/oci/hooks.d", "vnpu-hook");
}

// Returns "active", "inactive", "failed" or the like, and "" on a host without systemd.
std::string state_of_unit(const std::string& unit) {
  if (!stat_path("/run/systemd/system")) return "";
  return std::string(trim(configure::run_program({"systemctl", "is-active", unit}).output));
}

// Between the attempts of a daemon that ends at each start, its service is "activating".
bool fails_to_start(const EngineStatus& engine) {
  const std::string state = state_of_unit(engine.engine + ".service");
  return state == "failed" || state == "activating";
}

// systemd starts such a daemon when a client first connects.
bool starts_on_demand(const EngineStatus& engine) {
  return state_of_unit(engine.engine + ".socket") == "active" && !fails_to_start(engine);
}

void report_unregistered(const EngineStatus& engine, const Refusal& fault, bool has_other_way,
                         Report& report) {
  // Without a kubelet, containerd serves Docker or ctr, and neither reads its list of runtimes.
  const bool needs_none = engine.engine == "containerd" && !configure::has_program("kubelet");
  if (needs_none && configure::has_program("dockerd")) {
    report.note("engine.unregistered", fault.what + "; Docker needs none there",
                "for Kubernetes: " + fault.fix);
  } else if (!needs_none && !has_other_way && (engine.running || starts_on_demand(engine))) {
    report.problem("engine.unregistered", fault.what + ", and nothing else gives NPUs to containers",
                   fault.fix);
  } else {
    report.warning("engine.unregistered", fault.what, "if it is to run NPU containers: " + fault.fix);
  }
}

void check_engine(const EngineStatus& engine, bool has_other_way, Report& report) {
  const auto warn = [&](const char* check, const Refusal& fault) {
    report.warning(check, Error(fault).what_and_cause(), fault.fix);
  };
  if (engine.unreadable && !has_other_way) {
    report.problem("engine.unreadable", Error(*engine.unreadable));
  } else if (engine.unreadable) {
    warn("engine.unreadable", *engine.unreadable);
  } else if (engine.not_configured && engine.ascend_path.empty()) {
    report_unregistered(engine, *engine.not_configured, has_other_way, report);
  } else if (engine.not_configured && !configure::has_program(engine.ascend_path)) {
    report.problem("engine.program", engine.not_configured->what + ", which is missing",
                   engine.not_configured->fix);
  } else if (engine.not_configured) {
    warn("engine.program", *engine.not_configured);
  } else if (engine.load.fault && engine.load.state == LoadState::not_loaded) {
    report.problem("engine.not-loaded", Error(*engine.load.fault));
  } else {
    report.ok("engine.registered", fmt::format("{} has the runtime 'ascend'{}", engine.engine,
                                               engine.is_default ? ", as its default" : ""));
    if (engine.load.fault && engine.load.state == LoadState::unknown)
      warn("engine.not-loaded", *engine.load.fault);
  }
  if (engine.cri_disabled) warn("engine.cri-disabled", *engine.cri_disabled);
  if (engine.cgroup_mismatch) report.problem("engine.cgroup-driver", Error(*engine.cgroup_mismatch));
  for (const Refusal& use : engine.vendor_uses) warn("engine.vendor-runtime", use);
}

// A stopped engine is a problem only if no other engine could start the container.
void check_engines_run(const std::vector<EngineStatus>& engines, Report& report) {
  std::vector<Refusal> stopped;
  bool another_runs = false;
  for (const EngineStatus& engine : engines) {
    another_runs = another_runs || engine.may_serve_unread;
    if (!engine.configured) continue;
    if (engine.load.fault && engine.load.state == LoadState::not_running && !starts_on_demand(engine)) {
      Refusal& fault = stopped.emplace_back(*engine.load.fault);
      if (fails_to_start(engine))
        fault.fix = fmt::format("see why it ended with 'journalctl -u {}', correct that, then: {}",
                                engine.engine, fault.fix);
    } else {
      another_runs = true;
    }
  }
  // A user may be unable to see root's daemons.
  const Severity severity = another_runs || is_rootless() ? Severity::warning : Severity::problem;
  for (const Refusal& fault : stopped)
    report.add({"engine.not-running", severity, Error(fault).what_and_cause(), fault.fix});
}

}  // namespace

bool has_cdi_file() {
  return any_file_mentions("/etc/cdi", "/dev/davinci") || any_file_mentions("/run/cdi", "/dev/davinci");
}

void check_engines(Report& report) {
  std::vector<EngineStatus> engines = engine_statuses();
  std::erase_if(engines, [](const EngineStatus& engine) { return !engine.present; });
  const bool has_other_way = has_way_to_give_npus(engines);
  for (const EngineStatus& engine : engines) check_engine(engine, has_other_way, report);
  check_engines_run(engines, report);
  if (engines.empty())
    report.note("engine.none", "none of Docker, containerd, CRI-O, Podman and k3s is installed");
}

}  // namespace vnpu::doctor
