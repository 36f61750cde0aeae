#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "cli/configure/engine_status.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/doctor/checks.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/discover/limiter_inputs.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::doctor {
namespace {

bool can_run(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

void check_own_files(Report& report) {
  for (const std::string& path : {program_path("vnpu-runtime"), program_path("vnpu-hook"),
                                  private_path("vnpu-driver"), private_path("vnpu-workload")}) {
    if (!can_run(path))
      throw Error("the install is incomplete", path + " is missing", "install vnpu-runtime again");
  }
  (void)find_limiter_inputs({});
  report.ok("install.files",
            fmt::format("vnpu-runtime {} in {}", VNPU_VERSION, parent_path(program_path("vnpuctl"))));
}

// The releases that closed the mount races of November 2025 (CVE-2025-31133, -52565 and -52881).
bool is_old_runc(const RuntimeVersion& version) {
  const auto& numbers = version.numbers;
  return version.name == "runc" && (numbers < decltype(version.numbers){1, 2, 8} ||
                                    (numbers[0] == 1 && numbers[1] == 3 && numbers[2] < 3));
}

void check_real_runtime(const RuntimeStatus& runtime, Report& report) {
  if (runtime.fault) {
    const char* what =
        runtime.path.empty() ? "no container can start through vnpu-runtime" : "no NPU container can start";
    return report.problem("runtime.missing", Error(what, runtime.fault->what, runtime.fault->fix));
  }
  const auto version = runtime_version(runtime.path);
  if (!version) {
    report.warning("runtime.version", runtime.path + " does not answer --version",
                   fmt::format(R"(install it again, or set "runtime" in {})", config_file));
  } else if (is_old_runc(*version)) {
    report.note("runtime.version",
                fmt::format("{}: {}; it makes every mount, and predates the fix for CVE-2025-31133",
                            runtime.path, version->line),
                "unless your distribution has added that fix, update to runc 1.2.8, 1.3.3 or later");
  } else {
    report.ok("runtime.version", fmt::format("{}: {}", runtime.path, version->line));
  }
}

// Each engine's service has a PATH of its own, in which the shim looks for the real runtime.
void check_real_runtimes(const std::vector<EngineStatus>& engines, Report& report) {
  std::set<std::string> seen;
  for (const EngineStatus& engine : engines) {
    if (engine.configured && seen.insert(engine.runtime.path).second)
      check_real_runtime(engine.runtime, report);
  }
  if (seen.empty()) check_real_runtime(runtime_status(inherited_path()), report);
}

void report_unregistered(const std::string& engine, const Refusal& fault, Report& report) {
  // Docker brings a containerd that needs no runtime of its own.
  if (engine == "containerd" && configure::has_program("dockerd") && !configure::has_program("kubelet"))
    return report.note("engine.unregistered", fault.what + "; Docker needs none there",
                       "for Kubernetes: " + fault.fix);
  report.warning("engine.unregistered", fault.what, "if it is to run NPU containers: " + fault.fix);
}

void check_engine(const EngineStatus& engine, Report& report) {
  const auto warn = [&](const char* check, const Refusal& fault) {
    report.warning(check, Error(fault).what_and_cause(), fault.fix);
  };
  if (engine.unreadable) {
    warn("engine.unreadable", *engine.unreadable);
  } else if (engine.not_configured && engine.ascend_path.empty()) {
    report_unregistered(engine.engine, *engine.not_configured, report);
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

void check_engines(Report& report) {
  std::vector<EngineStatus> engines = engine_statuses();
  std::erase_if(engines, [](const EngineStatus& engine) { return !engine.present; });
  check_real_runtimes(engines, report);
  for (const EngineStatus& engine : engines) check_engine(engine, report);
  if (engines.empty())
    report.note("engine.none", "none of Docker, containerd, CRI-O, Podman and k3s is installed");
}

void check_allocation(const Config& config, Report& report) {
  if (config.allocation == Allocation::kubelet || !stat_path(config.kubelet_root + "/device-plugins")) return;
  report.warning(
      "config.allocation",
      "this is a Kubernetes node, and any pod or image that sets ASCEND_VISIBLE_DEVICES gets those chips",
      fmt::format(R"(if a device plugin hands out the chips, set "allocation": "kubelet" in {})",
                  config_file));
}

}  // namespace

void check_software(const Config& config, Report& report) {
  check_allocation(config, report);
  report.attempt("install.files", [&] { check_own_files(report); });
  report.attempt("engine.unreadable", [&] { check_engines(report); });
}

}  // namespace vnpu::doctor
