#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/configure/engines/engine.hpp"
#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
#include "core/base/text.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::configure {
namespace {

Layers podman_files(const Dialect& dialect) {
  // With this variable Podman reads no other file.
  if (const char* only = std::getenv("CONTAINERS_CONF"); only != nullptr && *only == '/')
    return {read_layer(only, dialect)};
  Layers layers{read_layer("/usr/share/containers/containers.conf", dialect)};
  std::vector<std::string> folders{"/etc"};
  if (const auto user = user_config_folder()) folders.push_back(*user);
  for (const std::string& folder : folders) {
    for (Layer& weaker : layers) weaker.read_only = true;
    layers.push_back(read_layer(folder + "/containers/containers.conf", dialect));
    add_drop_in_folder(layers, folder + "/containers/containers.conf.d", ".conf", dialect);
  }
  return layers;
}

Installation inspect_podman(const std::string& config_file) {
  const Dialect dialect{Format::toml, {"engine", "runtimes"}, {}, {"engine", "runtime"}};
  return {.layers = config_file.empty() ? podman_files(dialect) : Layers{read_layer(config_file, dialect)},
          .service = {.environment = {{"PATH", std::string(inherited_path())}}},
          .is_other_daemon = !config_file.empty()};
}

// Podman shows a runtime's own errors only if its name is in this list, which a file can only replace.
Json runtimes_with_json_errors(const Layers& layers) {
  Json names = Json::array({"crun", "runc", "kata", "runsc", "youki", "krun", "ocijail"});
  for (const Layer& file : layers) {
    if (const Json& own = lookup(file.document, podman_json_errors_key); own.is_array()) names = own;
  }
  if (std::find(names.begin(), names.end(), Json(runtime_name)) == names.end()) names.push_back(runtime_name);
  return names;
}

Proposal propose_podman(const Installation& podman, const Goal& goal) {
  Proposal proposal =
      propose_entry(podman.layers, drop_in_or_main(podman.layers), Json::array({goal.program}), goal);
  std::vector<Setting>& settings = proposal.edits.front().settings;
  settings.insert(settings.begin(), {podman_json_errors_key, runtimes_with_json_errors(podman.layers)});
  return proposal;
}

// Podman cannot print its configuration, but it says where a runtime leads and which one is the default.
std::optional<Layer> effective_podman(const Installation& podman) {
  if (!can_ask_podman(podman) || merged_program(podman.layers, runtime_name).empty()) return std::nullopt;
  const ProgramResult info =
      run_program({"podman", "--runtime", runtime_name, "info", "--format", "{{.Host.OCIRuntime.Path}}"});
  Layer effective{.dialect = {.runtimes = {"runtimes"}, .default_name = {"default"}},
                  .document = {{"runtimes", {{runtime_name, trim(info.output)}}}}};
  if (info.status != 0 && !contains(info.last_error_line, "\"ascend\" not found")) {
    // Podman also fails for reasons that say nothing of its files, as it does while an image is being built.
    if (!contains(info.last_error_line, "configuration")) return std::nullopt;
    effective.problem = Error("podman cannot load its configuration", info.last_error_line,
                              "correct that file until 'podman info' works");
  } else if (merged_default(podman.layers) == runtime_name) {
    effective.document["default"] =
        trim(run_program({"podman", "info", "--format", "{{.Host.OCIRuntime.Name}}"}).output);
  }
  return effective;
}

}  // namespace

bool can_ask_podman(const Installation& podman) {
  return !podman.is_other_daemon && ::geteuid() == 0 && has_program("podman");
}

const Engine podman_engine{"podman", "podman", inspect_podman, propose_podman, effective_podman};

}  // namespace vnpu::configure
