#include "cli/configure/engines/engine.hpp"

#include <array>

#include "core/base/files.hpp"

namespace vnpu::configure {

std::span<const Engine* const> all_engines() {
  static constexpr std::array engines{&docker_engine, &containerd_engine, &crio_engine, &podman_engine,
                                      &k3s_engine};
  return engines;
}

Proposal propose_entry(const Layers& layers, std::size_t target, const Json& entry, const Goal& goal) {
  Proposal proposal;
  for (std::size_t index = target; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    const Dialect& dialect = layer.dialect;
    LayerEdit edit{.layer = layer};
    if (goal.make_default && (index == target || !layer.default_name().empty())) {
      edit.settings.push_back({dialect.default_name, runtime_name});
    }
    if (index == target) {
      edit.settings.push_back({dialect.entry(), entry});
    } else if (!layer.program().empty()) {
      edit.settings.push_back({below(dialect.entry(), dialect.program), lookup(entry, dialect.program)});
    }
    if (!edit.settings.empty()) proposal.edits.push_back(std::move(edit));
  }
  return proposal;
}

Layer read_main_file(Installation& installation, const std::string& users_file,
                     const std::string& services_file, const Dialect& dialect) {
  const std::string& path = users_file.empty() ? services_file : users_file;
  installation.is_other_daemon =
      real_path(path).value_or(path) != real_path(services_file).value_or(services_file);
  if (!path.empty() && path != "/dev/null") return read_layer(path, dialect);
  return {.path = "the configuration file",
          .dialect = dialect,
          .problem = Error(
              fmt::format("cannot configure {}", base_name(installation.service.program)),
              fmt::format("its service passes '{}' as the configuration file, so it reads none", path),
              "name a file there or take the flag out ('systemctl cat' shows where it is), and restart it")};
}

std::size_t drop_in_or_main(const Layers& layers) {
  std::size_t index = layers.size() - 1;
  while (index > 0 && !is_our_drop_in(layers[index])) --index;
  return index;
}

}  // namespace vnpu::configure
