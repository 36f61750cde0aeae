#pragma once

#include "cli/doctor/checks.hpp"

namespace vnpu::doctor {

// The first process of this container lives in our PID namespace.
struct LivingContainer {
  Process init;
  std::string title;
  const Holding* holding = nullptr;  // This is null if the container has no lease.
};

// Runs every check on each container. One whose file system hangs gets a finding that says so.
[[nodiscard]] Report check_containers(const Examination& exam,
                                      const std::vector<LivingContainer>& containers);

// Adds the warnings and problems of every container that has a lease.
void check_leased_containers(const Examination& exam, Report& report);

// Finds a container by its name, its id, the start of its id, its pod or "pid:N", and checks it.
void check_named_container(const Examination& exam, const std::string& name, Report& report);

// Says what became of a container that does not run. `id` is the engine's id for the name, if it has one.
// Throws if nothing is known of such a container.
void report_absent_container(const Examination& exam, const std::string& name, const std::string& id,
                             Report& report);

// Warns if the pools or "allowed_devices" would no longer give the container what it has.
void check_fits_layout(const Examination& exam, const Holding& holding, Report& report);

}  // namespace vnpu::doctor
