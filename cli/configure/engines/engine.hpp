#pragma once

#include <span>

#include "cli/configure/engines/layer.hpp"
#include "cli/configure/host/service.hpp"

namespace vnpu::configure {

// An engine as it is set up on this host.
struct Installation {
  Layers layers;  // There is at least one.
  Service service;
  std::vector<std::string> units;  // The units to restart after a change; none if there is no daemon.
  bool reloads = false;            // Whether a reload is enough for a new runtime.
  bool is_other_daemon = false;    // The user named a file that this service does not read.
  std::string data_root;
};

// What the files are to say, and the facts about the host that decide how.
struct Goal {
  std::string program;
  bool make_default = false;
  std::optional<bool> kubelet_uses_systemd;  // Nothing if no kubelet is set up.
  std::optional<Layer> effective;            // What the engine makes of its files before the change.
};

struct LayerEdit {
  Layer layer;
  std::vector<Setting> settings;
  std::string first_lines;  // The start of a file that does not exist yet.
};

// The edits are worked out even for a refusal, since the user gets them as a snippet.
struct Proposal {
  std::vector<LayerEdit> edits;
  std::vector<std::string> notes;
  std::optional<Error> refusal;
  bool has_snippet = true;
  std::vector<Setting> side_effects;  // Changes to the effective configuration that the notes announce.
};

inline std::optional<Layer> cannot_be_asked(const Installation& /*installation*/) { return std::nullopt; }

struct Engine {
  std::string_view name;
  std::string_view daemon;  // The program whose presence shows that the engine is installed.
  Installation (*inspect)(const std::string& config_file);
  Proposal (*propose)(const Installation& installation, const Goal& goal);  // It writes no file.
  // What the engine's program makes of its files, and what the running daemon has loaded. Each is nothing if
  // the engine cannot be asked, and has a problem if the engine reports one.
  std::optional<Layer> (*effective)(const Installation& installation) = cannot_be_asked;
  std::optional<Layer> (*loaded)(const Installation& installation) = cannot_be_asked;
};

inline const KeyPath podman_json_errors_key{"engine", "runtime_supports_json"};

extern const Engine docker_engine;
extern const Engine containerd_engine;
extern const Engine crio_engine;
extern const Engine podman_engine;
extern const Engine k3s_engine;

[[nodiscard]] std::span<const Engine* const> all_engines();

// Writes `entry` and, if asked, the default into one layer, and corrects the later ones that override it.
[[nodiscard]] Proposal propose_entry(const Layers& layers, std::size_t target, const Json& entry,
                                     const Goal& goal);

// The file that the user named, else the service's. A service whose flag is empty or /dev/null reads no file,
// and the layer then has that as its problem.
[[nodiscard]] Layer read_main_file(Installation& installation, const std::string& users_file,
                                   const std::string& services_file, const Dialect& dialect);

// After a removal, the key of Docker's file whose loaded value only a restart takes back, if there is one.
[[nodiscard]] std::optional<std::string> key_that_outlasts_reload(const Layer& loaded, const Layer& file);

// For an ordinary user, a question to Podman would leave a process behind.
[[nodiscard]] bool can_ask_podman(const Installation& podman);

// The index of our last drop-in among the layers, else of the first layer.
[[nodiscard]] std::size_t drop_in_or_main(const Layers& layers);

}  // namespace vnpu::configure
