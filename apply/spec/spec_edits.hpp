#pragma once

#include <string>

#include "core/base/json.hpp"
#include "core/plan/plan.hpp"

// Applying a plan to an OCI spec, and taking that back.
namespace vnpu {

// The hook that ties a lease to its container.
struct LeaseHook {
  std::string program;
  std::string lease_id;
  bool poststop = true;
};

// Also leaves a record of the edits in the spec. Returns whether anything changed. `hook` may be null.
bool apply_plan(const Plan& plan, const LeaseHook* hook, Json& spec);

// Takes back an earlier pass, so that its edits are never read as a request. Returns whether there was one.
bool undo_earlier_edits(Json& spec);

// Sets variables in an OCI process, such as exec's. Returns whether anything changed.
bool apply_environment(const EnvironmentEdits& edits, Json& process);

// Whether the spec's hooks hold the shim's entry.
[[nodiscard]] bool has_lease_hook(const Json& spec);

}  // namespace vnpu
