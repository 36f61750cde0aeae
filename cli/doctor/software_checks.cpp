#include <unistd.h>

#include <array>

#include "cli/configure/changes.hpp"
#include "cli/configure/engine_status.hpp"
#include "cli/configure/engines/host.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/doctor/child.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/discover/limiter_inputs.hpp"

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

// Empty if there is none.
std::string locate_program(const std::string& name) {
  if (contains(name, "/")) return can_run(name) ? name : "";
  const char* inherited = std::getenv("PATH");
  const std::string folders = fmt::format("{}:{}", inherited == nullptr ? "" : inherited, standard_path);
  for (const std::string_view folder : split(folders, ":")) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && can_run(path) &&
        real_path(path) != real_path(program_path("vnpu-runtime")))
      return path;
  }
  return "";
}

// The releases that closed the mount races of November 2025 (CVE-2025-31133, -52565 and -52881).
bool is_old_runc(std::string_view version_line) {
  constexpr std::string_view start = "runc version ";
  if (!version_line.starts_with(start)) return false;
  const auto parts = split(version_line.substr(start.size()), ".+-~ ");
  std::array<std::uint64_t, 3> version{};
  for (std::size_t i = 0; i < std::min(parts.size(), version.size()); ++i)
    version.at(i) = parse_unsigned(parts[i]).value_or(0);
  return version < decltype(version){1, 2, 8} || (version[0] == 1 && version[1] == 3 && version[2] < 3);
}

void check_real_runtime(const Config& config, Report& report) {
  const std::string name = config.runtime.empty() ? "runc" : config.runtime;
  const std::string fix = fmt::format(R"(install it, or set "runtime" in {})", config_file);
  std::string path = locate_program(name);
  if (path.empty() && config.runtime.empty()) path = locate_program("docker-runc");
  if (path.empty())
    throw Error("no container can start", fmt::format("the real runtime {} is missing", quote(name)), fix);
  const auto version = Child([&] {
                         ::execl(path.c_str(), path.c_str(), "--version", nullptr);
                       }).read_line(std::chrono::seconds(20));
  if (!version) {
    report.warning("runtime.version", path + " does not answer --version", fix);
  } else if (is_old_runc(*version)) {
    report.note(
        "runtime.version",
        fmt::format("{}: {}; it makes every mount, and predates the fix for CVE-2025-31133", path, *version),
        "unless your distribution has added that fix, update to runc 1.2.8, 1.3.3 or later");
  } else {
    report.ok("runtime.version", fmt::format("{}: {}", path, *version));
  }
}

void report_unregistered(const std::string& engine, const std::string& fix, Report& report) {
  const std::string summary = engine + " has no runtime 'ascend'";
  // Docker brings a containerd that needs no runtime of its own.
  if (engine == "containerd" && configure::has_program("dockerd") && !configure::has_program("kubelet"))
    return report.note("engine.unregistered", summary + "; Docker needs none there",
                       "for Kubernetes: " + fix);
  report.warning("engine.unregistered", summary, "if it is to run NPU containers: " + fix);
}

// Returns whether the engine can start NPU containers through us.
bool check_engine(const EngineStatus& engine, Report& report) {
  const std::string fix = fmt::format("sudo vnpuctl configure {}{}", engine.engine,
                                      engine.engine == "podman" ? "" : " --restart");
  const std::string& program = engine.ascend_path;
  const std::string runtime = fmt::format("{}'s runtime 'ascend' is {}", engine.engine, program);
  if (!engine.problem.empty()) {
    report.warning("engine.unreadable", engine.problem, "correct the file, then run: " + fix);
  } else if (program.empty()) {
    report_unregistered(engine.engine, fix, report);
  } else if (program.starts_with('/') && !can_run(program)) {
    report.problem("engine.program", runtime + ", which is missing", fix);
  } else if (!configure::is_our_program(program)) {
    report.warning("engine.program", runtime + ", which applies no limits", fix);
  } else {
    const bool is_default = configure::is_our_program(engine.default_path);
    report.ok("engine.registered", fmt::format("{} has the runtime 'ascend'{}", engine.engine,
                                               is_default ? ", as its default" : ""));
    return true;
  }
  return false;
}

void check_cgroup_driver(Report& report) {
  const configure::Layers layers = configure::containerd_engine.inspect("").layers;
  const bool systemd = configure::lookup(configure::merged_entry(layers, configure::runtime_name),
                                         {"options", "SystemdCgroup"}) == true;
  if (configure::kubelet_uses_systemd().value_or(systemd) == systemd) return;
  report.problem(
      "engine.cgroup-driver",
      fmt::format(
          "containerd's runtime 'ascend' has SystemdCgroup = {}, and the kubelet the opposite, so pods crash",
          systemd),
      fmt::format("set SystemdCgroup = {} in its options, then: sudo systemctl restart containerd",
                  !systemd));
}

void check_engines(Report& report) {
  bool any = false;
  for (const EngineStatus& engine : engine_statuses()) {
    if (!engine.present) continue;
    any = true;
    if (check_engine(engine, report) && engine.engine == "containerd") check_cgroup_driver(report);
  }
  if (!any) report.note("engine.none", "none of Docker, containerd, CRI-O, Podman and k3s is installed");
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
  report.attempt("runtime.missing", [&] { check_real_runtime(config, report); });
  report.attempt("engine.unreadable", [&] { check_engines(report); });
}

}  // namespace vnpu::doctor
