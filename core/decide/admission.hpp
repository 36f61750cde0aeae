#pragma once

#include "core/decide/inputs.hpp"

namespace vnpu {

// Whether one chip can go to one more container, whole or with limits.
[[nodiscard]] Verdict offer_chip(const DecisionInputs& in, int chip);

// Applies "max_memory_share" to one container's limit.
[[nodiscard]] std::optional<Refusal> check_memory_share(const Snapshot& snapshot, const Chip& chip,
                                                        std::uint64_t limit);

// Asks for the chip's description, and refuses a chip whose size is unknown. Nothing if the description is
// there.
[[nodiscard]] std::optional<Verdict> require_description(const DecisionInputs& in, int chip);

}  // namespace vnpu
