#pragma once

#include <vector>

#include "core/base/advice.hpp"
#include "core/oci/container.hpp"

// A misspelt ASCEND_VNPU_MEMORY must not become a whole chip, so near misses of our names are refused.
namespace vnpu {

// Refuses a near miss of ASCEND_VISIBLE_DEVICES or of its annotation. Every container is checked.
void check_spelling_of_devices(const Container& container);

// Refuses a near miss of any other name, for a container that has an NPU. Returns advice on the other unknown
// ASCEND_VNPU_* variables, which the vendor may have added.
[[nodiscard]] std::vector<Advice> check_spelling_of_options(const Container& container);

// Whether the container has a variable or annotation that is, or looks like, one of our limits or a template.
[[nodiscard]] bool may_ask_for_limits(const Container& container);

}  // namespace vnpu
