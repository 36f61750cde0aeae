#include "cli/configure/engines/engine.hpp"
#include "cli/configure/engines/host.hpp"
#include "core/base/files.hpp"

namespace vnpu::configure {
namespace {

constexpr const char* snap_docker_file = "/var/snap/docker/current/config/daemon.json";
constexpr const char* isulad_file = "/etc/isulad/daemon.json";

std::optional<std::string> rootless_docker_file() {
  const auto folder = user_config_folder();
  if (!folder || !(stat_path(*folder + "/docker") || stat_path(*folder + "/systemd/user/docker.service"))) {
    return std::nullopt;
  }
  return *folder + "/docker/daemon.json";
}

std::string usual_docker_file(const std::vector<std::string>& arguments) {
  if (const auto rootless = rootless_docker_file()) return *rootless;
  if (const auto named = flag_value(arguments, "--config-file")) return *named;
  for (const char* other : {snap_docker_file, isulad_file}) {
    if (!has_program("dockerd") && stat_path(other)) return other;
  }
  return "/etc/docker/daemon.json";
}

Installation inspect_docker(const std::string& config_file) {
  const std::vector<std::string> arguments = service_arguments("docker");
  const std::string path = config_file.empty() ? usual_docker_file(arguments) : config_file;
  const Layers layers{read_layer(path, {Format::json, {"runtimes"}, {"path"}, {"default-runtime"}})};
  if (path == snap_docker_file) return {.layers = layers, .units = {"snap.docker.dockerd"}};
  if (path == isulad_file) return {layers, service_arguments("isulad"), {"isulad"}};
  if (path == rootless_docker_file())
    return {.layers = layers, .units = {"--user", "docker"}, .reloads = true};
  return {layers, arguments, {"docker"}, true};
}

Json docker_entry(const Layer& file, const Wish& wish) {
  Json entry = file.entry().is_object() ? file.entry() : Json::object();
  entry["path"] = wish.program;
  // These describe a containerd shim, and dockerd refuses them beside a path.
  entry.erase("runtimeType");
  entry.erase("options");
  return entry;
}

// dockerd does not start when one setting is both a flag and a key of its file.
std::optional<Error> docker_conflict(const Installation& docker, const Wish& wish) {
  const Layer& file = docker.layers.front();
  const std::string what = fmt::format("cannot edit {}", file.path);
  const auto conflict = [&](std::string_view flag, std::string_view key) {
    return Error(
        what,
        fmt::format("the service passes {}, and dockerd does not start if the file has '{}' too", flag, key),
        "move that setting from the service into the file ('systemctl cat docker' shows where it is)");
  };
  if (flag_value(docker.daemon_arguments, "--add-runtime")) return conflict("--add-runtime", "runtimes");
  if (flag_value(docker.daemon_arguments, "--default-runtime") &&
      (wish.make_default || !file.default_name().empty())) {
    return conflict("--default-runtime", "default-runtime");
  }
  if (!file.entry("runc").is_null() && file.path != isulad_file) {
    return Error(what, "it defines a runtime named 'runc', with which dockerd does not start",
                 "rename or delete that entry");
  }
  if (file.path == snap_docker_file && wish.make_default) {
    return Error(what,
                 "a confined snap may be unable to run the default runtime, and then starts no container",
                 "leave out --default, or install Docker from a deb or rpm");
  }
  return std::nullopt;
}

Proposal propose_docker(const Installation& docker, const Wish& asked) {
  Wish wish = asked;
  if (flag_value(docker.daemon_arguments, "--default-runtime") == runtime_name) wish.make_default = false;
  Proposal proposal = propose_entry(docker.layers, 0, docker_entry(docker.layers.front(), wish), wish);
  proposal.refusal = docker_conflict(docker, wish);
  if (docker.layers.front().path == snap_docker_file) {
    proposal.notes.push_back(fmt::format(
        "a confined snap may not see {} or the NPUs; if so, install Docker from a deb or rpm", wish.program));
  }
  return proposal;
}

}  // namespace

const Engine docker_engine{"docker", "dockerd", inspect_docker, propose_docker};

}  // namespace vnpu::configure
