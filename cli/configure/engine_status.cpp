#include "cli/configure/engine_status.hpp"

#include "cli/configure/engines/engine.hpp"
#include "cli/configure/engines/host.hpp"

namespace vnpu {
namespace configure {
namespace {

void describe_installation(const Installation& installation, EngineStatus& status) {
  const Layers& layers = installation.layers;
  status.config_file = layers.front().path;
  for (const Layer& layer : layers) {
    status.present = status.present || layer.text || layer.problem;
    if (!layer.program().empty()) status.config_file = layer.path;
    if (layer.problem && status.problem.empty()) status.problem = layer.problem->what();
  }
  status.ascend_path = merged_program(layers, runtime_name);
  status.default_runtime =
      flag_value(installation.daemon_arguments, "--default-runtime").value_or(merged_default(layers));
  status.default_path = merged_program(layers, status.default_runtime);
}

}  // namespace
}  // namespace configure

std::vector<EngineStatus> engine_statuses() {
  std::vector<EngineStatus> statuses;
  for (const configure::Engine* engine : configure::all_engines()) {
    EngineStatus status{.engine = std::string(engine->name),
                        .present = configure::has_program(engine->daemon)};
    try {
      configure::describe_installation(engine->inspect(""), status);
    } catch (const Error& error) {
      status.problem = error.what();
    }
    statuses.push_back(std::move(status));
  }
  return statuses;
}

}  // namespace vnpu
