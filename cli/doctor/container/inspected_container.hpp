#pragma once

#include "cli/doctor/checks.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu::doctor {

// This is a running container as /proc shows it. The container controls all of it, and any read of its files
// can hang, so it is used only in the children of a ForkedReader.
struct InspectedContainer {
  InspectedContainer(const Examination& exam, int init_pid, std::string container_title,
                     const Holding* its_holding);

  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] std::optional<struct stat> status_of(const std::string& path) const;
  // Returns "" unless the path leads to a small regular file.
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] std::string variable(const std::string& name) const { return value_in(container.env, name); }
  // Returns the devices of its lease, or without a lease those that it has nodes for.
  [[nodiscard]] std::vector<int> granted_devices() const;

  int pid;
  std::string title;
  const Holding* holding;  // This is null if the container has no lease.
  RootDir root;
  Container container;       // This holds its environment, its NPU nodes and its privileges.
  std::vector<int> devices;  // These are the chips and slices that it has device nodes for.
};

// This cures most faults of a container that was started by hand.
inline constexpr std::string_view start_through_shim =
    "start it with --runtime=ascend and ASCEND_VISIBLE_DEVICES, without --device or -v for the driver";

// Checks that the slice or limit that the container asked for is in force.
void check_confinement(const Examination& exam, const InspectedContainer& inspected, Report& report);

// Checks that the container can reach its NPUs through its device nodes, and numbers them rightly.
void check_access(const Examination& exam, const InspectedContainer& inspected, Report& report);

// Checks that the container loads the host's current driver.
void check_driver_inside(const Examination& exam, const InspectedContainer& inspected, Report& report);

}  // namespace vnpu::doctor
