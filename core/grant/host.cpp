#include "core/grant/host.hpp"

namespace vnpu {

Host::Host(Config config, Driver& driver, const std::string& state, std::string dev_folder)
    : config_(std::move(config)),
      driver_(driver),
      store_(state),
      dev_folder_(std::move(dev_folder)),
      cache_(state + "/chips.json", dev_folder_) {}

const ChipTable& Host::chip_table() {
  if (!chip_table_) {
    PathChecker paths(is_rootless());
    chip_table_ = load_chip_table(paths);
  }
  return *chip_table_;
}

const Inventory& Host::inventory() {
  if (!inventory_) {
    std::vector<Chip> chips = cache_.current();
    if (chips.empty()) return fresh_inventory();
    inventory_ = Inventory{.chips = std::move(chips)};
  }
  return *inventory_;
}

const Inventory& Host::fresh_inventory() {
  if (!inventory_ || !fresh_) {
    inventory_ = driver_.inventory();
    fresh_ = true;
    if (!read_only_) cache_.store(inventory_->chips);
  }
  return *inventory_;
}

}  // namespace vnpu
