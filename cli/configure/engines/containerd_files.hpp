#pragma once

#include "cli/configure/engines/engine.hpp"

// What containerd on its own and the one inside k3s have in common.
namespace vnpu::configure {

inline constexpr int newest_containerd_version = 4;

// The file's `version`, also if the rest is broken. Nothing if it has none.
[[nodiscard]] std::optional<int> containerd_version(const Layer& file);

// The file's version chooses the table. The program's version is never asked: a host may have several.
[[nodiscard]] Dialect containerd_dialect(int version);

// A main file and all that it imports, in containerd's order. From version 3 on, a pattern that would
// match our drop-in yields it whether it exists or not.
[[nodiscard]] Layers read_containerd_files(const std::string& path);

// The handler 'ascend': the present one or a copy of the default runtime's, with our program and annotations.
[[nodiscard]] Json containerd_entry(const Layers& layers, const Wish& wish, bool systemd_cgroup);

// Why these files cannot take the handler, if so.
[[nodiscard]] std::optional<Error> containerd_obstacle(const Layers& layers, const Wish& wish);

}  // namespace vnpu::configure
