// The host that 'vnpu-sim up' describes.
#pragma once

#include <string>
#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/options/command_line.hpp"

namespace vnpu::sim {

struct Setup {
  const Model* model = nullptr;
  std::vector<Chip> chips;
  HostSettings settings;
  std::string prefix = "/usr/local/Ascend";
  bool install_for_all = false;  // Nodes are 0666 instead of 0660.
  bool renumber = false;         // Nodes are named by logic id; the minor stays the physical id.

  [[nodiscard]] std::string driver_folder() const { return prefix + "/driver"; }
  [[nodiscard]] std::string socket_path() const { return driver_folder() + "/lib64/driver/" + socket_name; }
};

[[nodiscard]] Setup make_setup(const Up& options);

// Returns the chips that "all" or a list of physical ids names, and refuses an unknown one.
[[nodiscard]] std::vector<int> select_chips(const std::vector<Chip>& chips, std::string_view text);

[[nodiscard]] Machine make_machine(const Setup& setup);

}  // namespace vnpu::sim
