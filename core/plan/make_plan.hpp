#pragma once

#include <variant>
#include <vector>

#include "core/discover/host_files.hpp"
#include "core/plan/plan.hpp"
#include "core/request/request.hpp"

// Planning is pure: nothing here touches a file, the environment or the driver.
namespace vnpu {

// A rootless engine has no lease, can make no device node and can write no device rule.
struct Rootless {};

// A CDI file is written once, for containers that root's engine starts later without a lease.
struct ForCdiFile {};

using PlanMode = std::variant<LeaseDirectory, Rootless, ForCdiFile>;

// Everything that a container gains from its grant. `devices` ascend by id.
[[nodiscard]] Plan make_plan(const Container& container, const Request& request,
                             const std::vector<DeviceWithNode>& devices, const HostFiles& files,
                             const PlanMode& mode);

// The environment of that plan, which a lease stores for `exec` before there is a plan. For a slice that is
// yet to be made, `granted_ids` may hold either its id or its chip's.
[[nodiscard]] EnvironmentEdits plan_environment(const Container& container, const Request& request,
                                                const HostFiles& files, const std::vector<int>& granted_ids);

// The plan for a container that wants no NPU.
[[nodiscard]] Plan plan_without_npu(const Container& container, const std::vector<Mount>& engine_sockets);

// The variable that every container gets. MindCluster's device plugin looks for it in its own.
[[nodiscard]] EnvironmentEdits runtime_marker();

}  // namespace vnpu
