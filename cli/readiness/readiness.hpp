#pragma once

#include <vector>

#include "cli/configure/engine_status.hpp"
#include "core/start/start.hpp"

// A start needs more than a decision: programs to run, a state directory and its locks. It finds each fault
// when it gets there. `explain`, `wait` and `doctor` look ahead with these functions.
namespace vnpu {

// The real runtime as the shim would find it under each engine that is set up to run the shim, without
// repeats. With no such engine, it is the one that the shim would find from our own PATH.
[[nodiscard]] std::vector<RuntimeStatus> real_runtimes();

// A full disk or an interrupted upgrade can leave a program empty or cut short. Throws if this one is.
void require_own_program_runs(const std::string& path);

// Throws unless the real runtime is there, and the shim and the hook can be run.
void require_start_programs(bool rootless);

// The size of the libraries that are copied into the state directory for a container with limits.
[[nodiscard]] std::size_t limiter_bytes(const LimiterInputs& limiter);

// preview_start(), which also throws if the host could not carry the decision out.
[[nodiscard]] PreviewedStart preview_delivery(const HostHandles& host, PreparedStart start);

}  // namespace vnpu
