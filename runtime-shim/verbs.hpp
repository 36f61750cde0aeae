#pragma once

#include <optional>
#include <string>

#include "core/base/error.hpp"
#include "runtime-shim/command_line.hpp"

// What the shim does beside handing over.
namespace vnpu {

// create, run and restore: applies the plan to the bundle's spec. If it throws, the bundle is as it was.
// `runtime_fault` fails only a container that wants NPUs.
void prepare_bundle(const CommandLine& line, const std::optional<Error>& runtime_fault);

// exec: gives the new process the variables that the container's first one got. Never fails.
void prepare_exec(const CommandLine& line) noexcept;

// delete: ends the leases of a container that has stopped, which spares waiting for the runtime. Returns
// whether any with its id is left, so that there will be work afterwards. Never fails.
[[nodiscard]] bool reclaim_before_delete(const CommandLine& line) noexcept;

// delete, afterwards: ends those leases, if no poststop hook has. Never fails.
void reclaim_after_delete(const CommandLine& line) noexcept;

}  // namespace vnpu
