#include "core/driver/facts.hpp"

#include <algorithm>

namespace vnpu {

const Chip* Inventory::find(int id) const {
  const auto chip = std::ranges::find(chips, id, &Chip::id);
  return chip == chips.end() ? nullptr : &*chip;
}

ChipState Inventory::state_of(int id) const {
  const auto state = std::ranges::find(states, id, &ChipState::chip);
  return state == states.end() ? ChipState{.chip = id} : *state;
}

const Slice* ChipSlices::find(int id) const {
  const auto slice = std::ranges::find(slices, id, &Slice::id);
  return slice == slices.end() ? nullptr : &*slice;
}

}  // namespace vnpu
