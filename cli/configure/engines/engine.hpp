#pragma once

#include <span>

#include "cli/configure/engines/layer.hpp"

namespace vnpu::configure {

// An engine as it is set up on this host.
struct Installation {
  Layers layers;                              // Never empty.
  std::vector<std::string> daemon_arguments;  // From its systemd unit.
  std::vector<std::string> units;             // To restart after a change; none if there is no daemon.
  bool reloads = false;                       // Whether a reload is enough for a new runtime.
};

struct Wish {
  std::string program;
  bool make_default = false;
  std::optional<bool> kubelet_uses_systemd;  // Nothing if no kubelet is set up.
  bool host_runs_systemd = false;
};

struct LayerEdit {
  Layer layer;
  std::vector<Setting> settings;
  std::string first_lines;  // Of a file that does not exist yet.
};

// The edits are worked out even for a refusal, since the user gets them as a snippet.
struct Proposal {
  std::vector<LayerEdit> edits;
  std::vector<std::string> notes;
  std::optional<Error> refusal;
};

struct Engine {
  std::string_view name;
  std::string_view daemon;  // The program whose presence shows that the engine is installed.
  Installation (*inspect)(const std::string& config_file);
  Proposal (*propose)(const Installation& installation, const Wish& wish);  // Touches no file.
};

extern const Engine docker_engine;
extern const Engine containerd_engine;
extern const Engine crio_engine;
extern const Engine podman_engine;
extern const Engine k3s_engine;

[[nodiscard]] std::span<const Engine* const> all_engines();

// Writes `entry` and, if wished, the default into one layer, and corrects the later ones that override it.
[[nodiscard]] Proposal propose_entry(const Layers& layers, std::size_t target, const Json& entry,
                                     const Wish& wish);

// The index of our last drop-in among the layers, else of the first layer.
[[nodiscard]] std::size_t drop_in_or_main(const Layers& layers);

}  // namespace vnpu::configure
