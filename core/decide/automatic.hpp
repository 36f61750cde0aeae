#pragma once

#include "core/decide/inputs.hpp"

namespace vnpu {

// Decides a request that says `auto`.
[[nodiscard]] Verdict choose_devices(const DecisionInputs& in);

// Joins the offers of several chips into one decision.
void add_offer(Decision offer, Decision& decision);

}  // namespace vnpu
