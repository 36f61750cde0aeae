// The chips as npu-smi finds them, through whichever version of DCMI the driver speaks.
#pragma once

#include <string>
#include <vector>

#include "abi/dcmi.hpp"

namespace vnpu::smi {

struct Memory {
  unsigned long used_mib = 0;
  unsigned long total_mib = 0;
  bool hbm = false;
};

struct Npu {
  int card = 0;
  int chip = 0;
  int logic = 0;
  bool v2 = false;

  // Calls the function of the driver's version on this chip.
  template <typename Old, typename New, typename... Args>
  int call(Old old_function, New new_function, Args... args) const {
    return v2 ? new_function(logic, args...) : old_function(card, chip, args...);
  }

  [[nodiscard]] unsigned physical_id() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Memory memory() const;
  [[nodiscard]] std::vector<dcmi::ProcMemInfo> processes() const;
  [[nodiscard]] int get_shared(bool& shared) const;
};

// Initialises DCMI and returns its code.
[[nodiscard]] int find_npus(std::vector<Npu>& npus);

void print_overview(const std::vector<Npu>& npus);
void print_mapping(const std::vector<Npu>& npus);
void print_topology(const std::vector<Npu>& npus);

}  // namespace vnpu::smi
