#pragma once

#include "core/decide/inputs.hpp"

namespace vnpu {

// Whether a slice can be made on one chip, and with which template and id.
[[nodiscard]] Verdict offer_new_slice(const DecisionInputs& in, int chip);

// Whether a slice that exists can go to a container.
[[nodiscard]] Verdict offer_existing_slice(const DecisionInputs& in, int id);

}  // namespace vnpu
