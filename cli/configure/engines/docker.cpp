#include <unistd.h>

#include "cli/configure/engines/engine.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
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

// The daemons that read Docker's file format, with the file that each reads unless a flag names another.
std::pair<Installation, std::string> find_docker(const std::string& config_file) {
  const auto is_meant = [&](const char* file) {
    return config_file == file || (config_file.empty() && !has_program("dockerd") && stat_path(file));
  };
  if (const auto file = rootless_docker_file(); file && (config_file.empty() || config_file == file)) {
    return {{.service = read_service({"docker", "dockerd", ::geteuid()}),
             .units = {"--user", "docker"},
             .reloads = true},
            *file};
  }
  if (is_meant(snap_docker_file)) {
    return {{.service = read_service({"snap.docker.dockerd", "dockerd"}), .units = {"snap.docker.dockerd"}},
            snap_docker_file};
  }
  if (is_meant(isulad_file))
    return {{.service = read_service({"isulad", "isulad"}), .units = {"isulad"}}, isulad_file};
  return {{.service = read_service({"docker", "dockerd"}), .units = {"docker"}, .reloads = true},
          "/etc/docker/daemon.json"};
}

Installation inspect_docker(const std::string& config_file) {
  auto [docker, file] = find_docker(config_file);
  // The snap's flag names the same file through the snap's revision.
  if (file != snap_docker_file) file = docker.service.path({"config-file"}).value_or(file);
  docker.layers = {
      read_main_file(docker, config_file, file, {Format::json, {"runtimes"}, {"path"}, {"default-runtime"}})};
  const Json& settings = docker.layers.front().document;
  for (const std::string& root :
       {std::string("/var/lib/docker"), text_member(settings, "graph"), text_member(settings, "data-root"),
        docker.service.path({"data-root", "graph", "g"}).value_or("")}) {
    if (!root.empty()) docker.data_root = root;
  }
  return docker;
}

// The daemon's own socket, since DOCKER_HOST or a context may lead to another machine. It is empty if the
// daemon listens only on the network.
std::string docker_socket(const Installation& docker) {
  std::vector<std::string> hosts;
  for (const Json& host : member(docker.layers.front().document, "hosts"))
    hosts.push_back(host.is_string() ? host : "");
  const std::vector<std::string>& words = docker.service.arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const Service one_flag{.arguments = {word, std::min(word + 1, words.end() - 1) + 1}};
    if (const auto host = one_flag.flag({"H", "host"})) hosts.push_back(*host);
  }
  const auto user_directory = ::geteuid() == 0 ? std::nullopt : docker.service.variable("XDG_RUNTIME_DIR");
  if (hosts.empty()) hosts.emplace_back("fd://");
  for (const std::string& host : hosts) {
    if (host.starts_with("unix:///")) return host;
    if (host == "fd://" || host == "unix://")
      return fmt::format("unix://{}/docker.sock", user_directory.value_or("/var/run"));
  }
  return "";
}

// Some releases of the client exit with 0 when the daemon does not answer, and list the errors in the output.
std::optional<Error> docker_fault(const ProgramResult& info, const Json& answer) {
  constexpr const char* what = "docker can start no container";
  if (info.status != 0 || !member(answer, "ServerErrors").empty()) {
    return Error(what, "its daemon runs, and does not answer 'docker info'",
                 "see why with 'journalctl -u docker', then: sudo systemctl restart docker");
  }
  if (text_member(member(answer, "ContainerdCommit"), "ID") != "N/A") return std::nullopt;
  return Error(what, "its containerd does not answer", "sudo systemctl restart containerd");
}

std::optional<Layer> ask_docker(const Installation& docker) {
  const std::string socket = docker_socket(docker);
  if (socket.empty() || docker.units.front() == "isulad" || !has_program("docker")) return std::nullopt;
  const ProgramResult info = run_program({"docker", "--host", socket, "info", "--format", "{{json .}}"});
  Layer loaded{.dialect = {Format::json, {"Runtimes"}, {"path"}, {"DefaultRuntime"}},
               .document = Json::parse(info.output, nullptr, false)};
  // A user outside the group `docker` gets no answer from a sound daemon either.
  if (::geteuid() == 0) loaded.problem = docker_fault(info, loaded.document);
  return loaded.default_name().empty() && !loaded.problem ? std::nullopt : std::optional(loaded);
}

Json docker_entry(const Layer& file, const Goal& goal) {
  Json entry = file.entry().is_object() ? file.entry() : Json::object();
  entry["path"] = goal.program;
  // These describe a containerd shim, and dockerd refuses them beside a path.
  entry.erase("runtimeType");
  entry.erase("options");
  return entry;
}

// dockerd does not start when one setting is both a flag and a key of its file.
std::optional<Error> docker_conflict(const Installation& docker, const Goal& goal) {
  const Layer& file = docker.layers.front();
  const std::string what = fmt::format("cannot edit {}", file.path);
  const auto conflict = [&](std::string_view flag, std::string_view key) {
    return Error(
        what,
        fmt::format("the service passes {}, and dockerd does not start if the file has '{}' too", flag, key),
        "move that setting from the service into the file ('systemctl cat docker' shows where it is), and "
        "restart Docker");
  };
  if (docker.service.flag({"add-runtime"})) return conflict("--add-runtime", "runtimes");
  if (docker.service.flag({"default-runtime"}) && (goal.make_default || !file.default_name().empty())) {
    return conflict("--default-runtime", "default-runtime");
  }
  if (!file.entry("runc").is_null() && file.path != isulad_file) {
    return Error(what, "it defines a runtime named 'runc', with which dockerd does not start",
                 "rename or delete that entry");
  }
  if (file.path == snap_docker_file && goal.make_default) {
    return Error(what,
                 "a confined snap may be unable to run the default runtime, and then starts no container",
                 "leave out --default, or install Docker from a deb or rpm");
  }
  return std::nullopt;
}

Proposal propose_docker(const Installation& docker, const Goal& asked) {
  Goal goal = asked;
  if (docker.service.flag({"default-runtime"}) == runtime_name) goal.make_default = false;
  Proposal proposal = propose_entry(docker.layers, 0, docker_entry(docker.layers.front(), goal), goal);
  proposal.refusal = docker_conflict(docker, goal);
  if (docker.layers.front().path == snap_docker_file) {
    proposal.notes.push_back(fmt::format(
        "a confined snap may not see {} or the NPUs; if so, install Docker from a deb or rpm", goal.program));
  }
  return proposal;
}

}  // namespace

// On a reload, dockerd takes the keys that its file has, and keeps its old values for those that are gone.
std::optional<std::string> key_that_outlasts_reload(const Layer& loaded, const Layer& file) {
  const bool is_ours = base_name(loaded.program()) == "vnpu-runtime";
  if (is_ours && !lookup(file.document, file.dialect.runtimes).is_object()) return "runtimes";
  if (loaded.default_name() == runtime_name && file.default_name().empty()) return "default-runtime";
  return std::nullopt;
}

const Engine docker_engine{"docker", "dockerd", inspect_docker, propose_docker, cannot_be_asked, ask_docker};

}  // namespace vnpu::configure
