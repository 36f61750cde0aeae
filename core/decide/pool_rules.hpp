#pragma once

#include <optional>

#include "core/decide/chip_use.hpp"
#include "core/decide/inputs.hpp"

// The operator's rules for a chip: its pool, "allowed_devices" and a cordon. None depends on the driver.
namespace vnpu {

// Refuses a pool's name that the configuration lacks.
[[nodiscard]] std::optional<Refusal> check_pool_exists(const DecisionInputs& in);

// Refuses a pool that names a chip which this host has never had.
[[nodiscard]] std::optional<Refusal> check_pool_chips(const Pool& pool, const Snapshot& snapshot);

// Whether `auto` looks at this chip for this request.
[[nodiscard]] bool is_open_to_auto(const DecisionInputs& in, int chip);

// Whether the chip may serve this kind of request at all.
[[nodiscard]] std::optional<Refusal> check_operator_rules(const DecisionInputs& in, int chip);

// Whether a sliced pool allows this template.
[[nodiscard]] std::optional<Refusal> check_pool_template(const DecisionInputs& in, int chip,
                                                         const std::string& template_name);

// Refuses a second container on a chip of an exclusive pool.
[[nodiscard]] std::optional<Refusal> check_pool_exclusive(const DecisionInputs& in, const ChipUse& use);

// The device with its pool's name, and the weight and priority that the request and the pool give it.
[[nodiscard]] GrantedDevice device_in_pool(const DecisionInputs& in, int id);

[[nodiscard]] Refusal outside_allowed_devices(const std::string& what, const Config& config);

}  // namespace vnpu
