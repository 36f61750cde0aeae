#include "core/driver/driver.hpp"

namespace vnpu {

Inventory Driver::inventory() {
  Inventory found;
  for (const auto& [chip, card] : list_chips()) {
    ChipReport one = report(chip, std::nullopt);
    found.chips.push_back(std::move(one.chip));
    found.states.push_back(one.state);
  }
  return found;
}

}  // namespace vnpu
