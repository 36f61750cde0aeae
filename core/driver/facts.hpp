#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vnpu {

// What stays true of a chip while its driver is loaded.
struct Chip {
  int id = 0;  // N in /dev/davinciN.
  int logic_id = 0;
  int card = -1;  // The 950 has no cards.
  int index_in_card = 0;
  std::string name;     // Such as "910B3".
  std::string product;  // Such as "Atlas 300I Duo". Empty on the 910 and later.
  std::string die_id;
  std::string pci_address;
  int numa_node = -1;
  int aicore = 0;
  std::uint64_t memory_bytes = 0;  // 0 if the driver does not say.
  bool has_hbm = false;
  // It is a die of an A3 card, and the driver lets it into a container only with the card's other die.
  bool needs_other_die = false;
};

// What changes at any time. Only the monitor's last reading is used in place of the driver.
struct ChipState {
  int chip = 0;
  int health = -1;  // 0 good, 1 minor, 2 major, 3 critical; -1 if the driver does not say.
  bool shared = false;
  int processes = 0;
};

struct ChipReport {
  Chip chip;
  ChipState state;
  bool incomplete = false;  // A call for its name, memory, health or share mode failed.
};

struct Inventory {
  std::vector<Chip> chips;  // By ascending id.
  std::vector<ChipState> states;

  [[nodiscard]] const Chip* find(int id) const;
  [[nodiscard]] ChipState state_of(int id) const;
};

struct ChipLink {
  int from = 0;
  int to = 0;
  bool fabric = false;  // HCCS, SIO or UB. Otherwise the two share a PCIe switch.
};

struct Topology {
  std::vector<int> chips;       // The chips that were asked about, ascending.
  std::vector<ChipLink> links;  // Direct links only. Empty where the driver has no topology call.
};

struct Slice {
  int id = 0;
  std::string template_name;
  bool used = false;
  std::uint64_t memory_bytes = 0;
};

struct ChipSlices {
  std::vector<Slice> slices;
  int free_aicore = 0;
  int free_aicpu = 0;
  std::uint64_t free_memory_bytes = 0;

  [[nodiscard]] const Slice* find(int id) const;
};

}  // namespace vnpu
