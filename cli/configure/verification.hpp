#pragma once

#include "cli/configure/engines/engine.hpp"

// Checks of what an engine makes of its files. configure makes them after a change, and doctor at any time.
namespace vnpu::configure {

// Why the configuration that an engine reports does not meet the goal, if so.
[[nodiscard]] std::optional<std::string> shortfall(const Layer& reported, const Goal& goal);

// The first difference between two effective configurations, other than those that we mean to make.
[[nodiscard]] std::optional<std::string> stray_change(Layer before, Layer after, const Goal& goal,
                                                      const std::vector<Setting>& side_effects);

// What to do about an engine that reads its files and still does not have the runtime.
[[nodiscard]] std::string fix_for_ignored_files(const Engine& engine, const Installation& installation);

// Each place outside the runtime 'ascend' where the files still name Huawei's runtime.
[[nodiscard]] std::vector<Refusal> vendor_runtime_uses(const Engine& engine, const Layers& layers,
                                                       bool becomes_default = false);

}  // namespace vnpu::configure
