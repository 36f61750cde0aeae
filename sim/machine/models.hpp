// The simulator's own catalogue of products. It shares nothing with the runtime's table, so that a mistake
// in one shows against the other.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace vnpu::sim {

enum class Family { ascend310, ascend310b, ascend310p, ascend910, a2, a3, ascend950 };

struct Template {
  std::string_view name;
  int cores;
  int cpus;
  int memory_mib;
  int media_percent;
};

struct Model {
  std::string_view key;
  Family family;
  std::string_view chip_name;
  std::string_view npu_name;
  std::string_view product;  // Empty where the driver does not tell.
  std::uint32_t board_id;
  int cores;
  int cpus;
  int memory_mib;
  int sliceable_mib;
  std::span<const Template> templates;
  int chips_per_card = 1;
  bool system_on_chip = false;

  [[nodiscard]] bool has_hbm() const { return family >= Family::ascend910; }
  [[nodiscard]] bool is_910() const { return has_hbm() && family != Family::ascend950; }
  [[nodiscard]] bool has_svm_node() const { return has_hdc_node() && family != Family::ascend950; }
  [[nodiscard]] bool has_hdc_node() const { return !system_on_chip; }
  [[nodiscard]] int slice_slots() const { return family == Family::ascend310p ? 8 : 16; }
  [[nodiscard]] std::uint32_t pci_device() const;
  [[nodiscard]] const Template* find_template(std::string_view name) const;
};

[[nodiscard]] std::span<const Model> models();

// By key or product name, in any letter case. Refuses an unknown one and lists the keys.
[[nodiscard]] const Model& require_model(std::string_view name);

}  // namespace vnpu::sim
