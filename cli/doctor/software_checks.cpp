#include <unistd.h>

#include "cli/configure/host/run_program.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/readiness/readiness.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/discover/limiter_inputs.hpp"
#include "core/start/hook_program.hpp"

namespace vnpu::doctor {
namespace {

bool can_run(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

void check_own_files(Report& report) {
  require_own_program_runs(find_hook_program());
  for (const std::string& path :
       {program_path("vnpu-runtime"), private_path("vnpu-driver"), private_path("vnpu-workload")}) {
    if (!can_run(path))
      throw Error("the install is incomplete", path + " is missing or not executable",
                  "install vnpu-runtime again");
  }
  require_own_program_runs(program_path("vnpu-runtime"));
  (void)find_limiter_inputs({});
  report.ok("install.files",
            fmt::format("vnpu-runtime {} in {}", VNPU_VERSION, parent_path(program_path("vnpuctl"))));
}

// runc 1.2.8 and 1.3.3 closed the mount races of November 2025 (CVE-2025-31133, -52565 and -52881).
bool is_old_runc(const RuntimeVersion& version) {
  const auto& numbers = version.numbers;
  return version.name == "runc" && (numbers < decltype(version.numbers){1, 2, 8} ||
                                    (numbers[0] == 1 && numbers[1] == 3 && numbers[2] < 3));
}

void check_real_runtime(const RuntimeStatus& runtime, Report& report) {
  if (runtime.fault) {
    const char* what =
        runtime.path.empty() ? "no container can start through vnpu-runtime" : "no NPU container can start";
    report.problem("runtime.missing",
                   Error(what, Error(*runtime.fault).what_and_cause(), runtime.fault->fix));
    return;
  }
  const auto version = runtime_version(runtime.path);
  // A wrapper may be silent and still work, but a program that fails here cannot start a container.
  const bool fails = configure::run_program({runtime.path, "--version"}).status != 0;
  if (fails || !version) {
    report.add({"runtime.version", fails ? Severity::problem : Severity::warning,
                runtime.path + " does not answer --version",
                fmt::format(R"(install it again, or set "runtime" in {})", config_file)});
  } else if (is_old_runc(*version)) {
    report.note("runtime.version",
                fmt::format("{}: {}; it makes every mount, and predates the fix for CVE-2025-31133",
                            runtime.path, version->line),
                "unless your distribution has added that fix, update to runc 1.2.8, 1.3.3 or later");
  } else {
    report.ok("runtime.version", fmt::format("{}: {}", runtime.path, version->line));
  }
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
  report.attempt("runtime.missing", [&] {
    for (const RuntimeStatus& runtime : real_runtimes()) check_real_runtime(runtime, report);
  });
}

}  // namespace vnpu::doctor
