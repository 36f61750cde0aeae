#include "cli/configure/engines/engine.hpp"

#include <array>

namespace vnpu::configure {

std::span<const Engine* const> all_engines() {
  static constexpr std::array engines{&docker_engine, &containerd_engine, &crio_engine, &podman_engine,
                                      &k3s_engine};
  return engines;
}

Proposal propose_entry(const Layers& layers, std::size_t target, const Json& entry, const Wish& wish) {
  Proposal proposal;
  for (std::size_t index = target; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    const Dialect& dialect = layer.dialect;
    LayerEdit edit{.layer = layer};
    if (wish.make_default && (index == target || !layer.default_name().empty())) {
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

std::size_t drop_in_or_main(const Layers& layers) {
  std::size_t index = layers.size() - 1;
  while (index > 0 && !is_our_drop_in(layers[index])) --index;
  return index;
}

}  // namespace vnpu::configure
