#pragma once

#include "cli/configure/engines/engine.hpp"

// What containerd on its own and the one inside k3s have in common.
namespace vnpu::configure {

inline constexpr int newest_containerd_version = 4;
inline constexpr const char* cri_plugin = "io.containerd.grpc.v1.cri";
inline constexpr const char* cri_runtime_plugin = "io.containerd.cri.v1.runtime";

// The file's `version`; nothing if it has none.
[[nodiscard]] std::optional<int> containerd_version(const Layer& file);

// The file's version chooses the table. The program's version does not, since a host may have several.
[[nodiscard]] Dialect containerd_dialect(int version);

// A main file and all that it imports, in containerd's order. From version 3 on, a pattern that would
// match our drop-in yields it whether it exists or not.
[[nodiscard]] Layers read_containerd_files(Layer main);

// The version for a new drop-in. In containerd 2.0 to 2.2 the last file's version decides whether all version
// 2 tables are converted or ignored, so ours repeats the version that is last today.
[[nodiscard]] int drop_in_version(const Layers& layers);

// Whether `disabled_plugins` in this file turns the CRI off.
[[nodiscard]] bool disables_cri(const Layer& file);

// The handler 'ascend': the present one or a copy of the default runtime's, with our program and annotations.
[[nodiscard]] Json containerd_entry(const Layers& layers, const Goal& goal, bool systemd_cgroup);

// Why these files cannot take the handler, if so.
[[nodiscard]] std::optional<Error> containerd_obstacle(const Layers& layers, const Goal& goal);

}  // namespace vnpu::configure
