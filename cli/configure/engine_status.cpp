#include "cli/configure/engine_status.hpp"

#include <algorithm>

#include "cli/configure/changes.hpp"
#include "cli/configure/engines/containerd_files.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
#include "cli/configure/verification.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/base/trust.hpp"
#include "core/runtime/find_program.hpp"
#include "core/runtime/real_runtime.hpp"

namespace vnpu {
namespace configure {
namespace {

Refusal host_fault(std::string what, std::string cause, std::string fix) {
  return {RefusalKind::host_fault, std::move(what), std::move(cause), std::move(fix)};
}

std::string configure_command(const Engine& engine) {
  return fmt::format("sudo vnpuctl configure {}{}", engine.name,
                     &engine == &podman_engine ? "" : " --restart");
}

// A daemon that cannot be asked has read its files if it started after their last change.
LoadStatus load_status_by_age(const Engine& engine, const Installation& installation) {
  for (const Layer& file : installation.layers) {
    const auto status = stat_path(file.path);
    if (!status || file.read_only || (file.program().empty() && file.default_name() != runtime_name))
      continue;
    const auto changed = std::chrono::system_clock::from_time_t(status->st_mtim.tv_sec) +
                         std::chrono::nanoseconds(status->st_mtim.tv_nsec);
    if (changed <= installation.service.started) continue;
    // Another person's change may be about something else, and a reload leaves no trace.
    const Records records = RecordStore(engine.name).load();
    const FileRecord* record = find_record(records, file.path);
    const bool is_certain = record != nullptr && record->written == file.text && !installation.reloads;
    return {
        is_certain ? LoadState::not_loaded : LoadState::unknown,
        host_fault(fmt::format("{} {} loaded the runtime 'ascend'", engine.name,
                               is_certain ? "has not" : "may not have"),
                   fmt::format("it started before {} last changed", file.path), configure_command(engine))};
  }
  return {LoadState::loaded};
}

std::optional<Refusal> why_not_configured(const Engine& engine, const Installation& installation,
                                          const std::string& program) {
  const std::string fix = configure_command(engine);
  if (program.empty())
    return host_fault(fmt::format("{} has no runtime 'ascend'", engine.name), "its files do not define one",
                      fix);
  const std::string what = fmt::format("{}'s runtime 'ascend' is {}", engine.name, program);
  if (find_program(program, installation.service.variable("PATH").value_or("")).empty())
    return host_fault(what, "that program is missing", fix);
  if (!is_our_program(program)) return host_fault(what, "that program applies no limits", fix);
  return std::nullopt;
}

void describe_cri(const Layers& layers, EngineStatus& status) {
  if (const auto file = std::ranges::find_if(layers, disables_cri); file != layers.end()) {
    status.cri_disabled = host_fault(
        "containerd cannot start pods", file->path + " disables its CRI",
        "for Kubernetes, take it out of 'disabled_plugins', then: sudo systemctl restart containerd");
  }
  const bool systemd = lookup(merged_entry(layers, runtime_name), {"options", "SystemdCgroup"}) == true;
  if (kubelet_uses_systemd().value_or(systemd) == systemd) return;
  status.cgroup_mismatch = host_fault(
      "pods crash",
      fmt::format("containerd's runtime 'ascend' has SystemdCgroup = {}, and the kubelet the opposite",
                  systemd),
      fmt::format("set SystemdCgroup = {} in its options, then: sudo systemctl restart containerd",
                  !systemd));
}

void describe_installation(const Engine& engine, const Installation& installation, EngineStatus& status) {
  const Layers& layers = installation.layers;
  status.running = installation.service.started.has_value();
  status.config_file = layers.front().path;
  for (const Layer& layer : layers) {
    status.present = status.present || status.running || layer.text || layer.problem;
    if (!layer.program().empty()) status.config_file = layer.path;
    if (layer.problem && !status.unreadable) status.unreadable = layer.problem->refusal();
  }
  status.ascend_path = merged_program(layers, runtime_name);
  status.default_runtime = default_runtime_of(installation);
  status.is_default = is_our_program(merged_program(layers, status.default_runtime));
  status.service_arguments = installation.service.arguments;
  status.data_root = installation.data_root;
  status.runtime = runtime_status(installation.service.variable("PATH").value_or(""));
  status.vendor_uses = vendor_runtime_uses(engine, layers);
  if (status.unreadable) {
    // A daemon keeps what it read before its files broke.
    const auto loaded = status.running ? engine.loaded(installation) : std::nullopt;
    status.may_serve_unread = is_rootless() || (status.running && (!loaded || !loaded->program().empty()));
    return;
  }
  status.not_configured = why_not_configured(engine, installation, status.ascend_path);
  status.configured = !status.not_configured;
  if (!status.configured) return;
  if (&engine == &containerd_engine) describe_cri(layers, status);
  status.load = load_status(engine, installation);
}

}  // namespace

std::string default_runtime_of(const Installation& installation) {
  return installation.service.flag({"default-runtime"}).value_or(merged_default(installation.layers));
}

LoadStatus load_status(const Engine& engine, const Installation& installation) {
  const Goal goal{merged_program(installation.layers, runtime_name),
                  default_runtime_of(installation) == runtime_name};
  const bool running = installation.service.started && !installation.is_other_daemon;
  const auto loaded = running ? engine.loaded(installation) : std::nullopt;
  const auto lack = loaded ? shortfall(*loaded, goal) : std::nullopt;
  if (loaded && !lack) return {LoadState::loaded};

  // A restart is no cure for files that the engine rejects or ignores.
  if (const auto effective = engine.effective(installation)) {
    if (effective->problem) return {LoadState::not_loaded, effective->problem->refusal()};
    if (const auto cause = shortfall(*effective, goal)) {
      return {LoadState::not_loaded, host_fault(fmt::format("{} ignores what its files say", engine.name),
                                                "in the configuration that it makes of them, " + *cause,
                                                fix_for_ignored_files(engine, installation))};
    }
  }
  if (installation.units.empty()) return {LoadState::loaded};
  if (loaded && loaded->problem) return {LoadState::not_loaded, loaded->problem->refusal()};
  if (lack) {
    return {LoadState::not_loaded,
            host_fault(fmt::format("the running {} has not loaded its configuration", engine.name), *lack,
                       configure_command(engine))};
  }
  if (running) return load_status_by_age(engine, installation);
  return {LoadState::not_running,
          host_fault(fmt::format("{} can start no container", engine.name), "it is not running",
                     "sudo systemctl start " + join(installation.units, " "))};
}

}  // namespace configure

RuntimeStatus runtime_status(std::string_view search_path) {
  try {
    const RealRuntime runtime = find_real_runtime(search_path, program_path("vnpu-runtime").c_str());
    return {runtime.path, runtime.is_fallback,
            runtime.fault ? std::optional(runtime.fault->refusal()) : std::nullopt};
  } catch (const Error& error) {
    return {.fault = error.refusal()};
  }
}

std::optional<RuntimeVersion> runtime_version(const std::string& path) {
  const std::string output = configure::run_program({path, "--version"}).output;
  RuntimeVersion version{.line = output.substr(0, output.find('\n'))};
  const auto words = split(version.line, " .+-~");
  if (words.empty()) return std::nullopt;
  version.name = words.front();
  for (std::size_t part = 0; part < version.numbers.size() && part + 2 < words.size(); ++part)
    version.numbers.at(part) = parse_unsigned(words[part + 2]).value_or(0);
  return version;
}

std::vector<EngineStatus> engine_statuses() {
  std::vector<EngineStatus> statuses;
  for (const configure::Engine* engine : configure::all_engines()) {
    EngineStatus status{.engine = std::string(engine->name),
                        .present = configure::has_program(engine->daemon)};
    try {
      configure::describe_installation(*engine, engine->inspect(""), status);
    } catch (const Error& error) {
      (status.configured ? status.load.fault : status.unreadable) = error.refusal();
      status.may_serve_unread = status.unreadable && is_rootless();
    }
    statuses.push_back(std::move(status));
  }
  return statuses;
}

std::string docker_data_root() {
  try {
    return configure::docker_engine.inspect("").data_root;
  } catch (const Error&) {
    return "/var/lib/docker";
  }
}

}  // namespace vnpu
