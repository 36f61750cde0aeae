#pragma once

#include <string>

#include "apply/spec/spec_edits.hpp"

namespace vnpu {

// Writes the plan's files, edits the spec, and replaces the spec's file in one step. `hook` may be null.
void apply_to_bundle(const Plan& plan, const Container& container, const LeaseHook* hook, Json& spec,
                     const std::string& spec_path);

}  // namespace vnpu
