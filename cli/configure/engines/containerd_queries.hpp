#pragma once

#include "cli/configure/engines/engine.hpp"

// What containerd itself says about its configuration.
namespace vnpu::configure {

// The output of `containerd config dump` for these files.
[[nodiscard]] std::optional<Layer> dump_containerd(const Installation& containerd);

// The configuration that the CRI of the running daemon has loaded.
[[nodiscard]] std::optional<Layer> ask_cri(const Installation& containerd);

}  // namespace vnpu::configure
