#include <cstdlib>

#include "cli/configure/engines/engine.hpp"
#include "cli/configure/engines/host.hpp"

namespace vnpu::configure {
namespace {

Installation inspect_podman(const std::string& config_file) {
  const Dialect dialect{Format::toml, {"engine", "runtimes"}, {}, {"engine", "runtime"}};
  if (!config_file.empty()) return {.layers = {read_layer(config_file, dialect)}};
  // With this variable Podman reads no other file.
  if (const char* only = std::getenv("CONTAINERS_CONF"); only != nullptr && *only == '/') {
    return {.layers = {read_layer(only, dialect)}};
  }
  Layers layers{read_layer("/usr/share/containers/containers.conf", dialect)};
  std::vector<std::string> folders{"/etc"};
  if (const auto user = user_config_folder()) folders.push_back(*user);
  for (const std::string& folder : folders) {
    for (Layer& weaker : layers) weaker.read_only = true;
    layers.push_back(read_layer(folder + "/containers/containers.conf", dialect));
    add_drop_in_folder(layers, folder + "/containers/containers.conf.d", ".conf", dialect);
  }
  return {.layers = layers};
}

Proposal propose_podman(const Installation& podman, const Wish& wish) {
  return propose_entry(podman.layers, drop_in_or_main(podman.layers), Json::array({wish.program}), wish);
}

}  // namespace

const Engine podman_engine{"podman", "podman", inspect_podman, propose_podman};

}  // namespace vnpu::configure
