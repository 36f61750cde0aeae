#pragma once

#include "cli/doctor/checks.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu::doctor {

// A running container, as /proc shows it. All of it is under the container's control.
struct Patient {
  Patient(const Examination& exam, int init_pid, std::string container_title, const Holding* its_holding);

  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] std::optional<struct stat> status_of(const std::string& path) const;
  // Empty unless it is a small regular file.
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] std::string variable(const std::string& name) const { return value_in(container.env, name); }

  int pid;
  std::string title;
  const Holding* holding;  // Null if it has no lease.
  RootDir root;
  Container container;       // Its variables and NPU nodes, and whether it is privileged.
  std::vector<int> devices;  // The chips and slices that it has nodes for.
};

// Finds a container by name, id, start of an id, pod or "pid:N", and checks it.
void check_named_container(const Examination& exam, const std::string& name, Report& report);

// Whether it can reach its NPUs: nodes, device cgroup, libraries and numbering.
void check_access(const Examination& exam, const Patient& patient, Report& report);

// Whether the slice or limit that it asked for is in force.
void check_confinement(const Examination& exam, const Patient& patient, Report& report);

}  // namespace vnpu::doctor
