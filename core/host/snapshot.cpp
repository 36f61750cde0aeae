#include "core/host/snapshot.hpp"

namespace vnpu {

const ChipFacts& DriverFacts::of(int chip) const {
  static const ChipFacts unknown;
  const auto found = chips.find(chip);
  return found == chips.end() ? unknown : found->second;
}

std::vector<Chip> DriverFacts::described() const {
  std::vector<Chip> found;
  for (const auto& [id, facts] : chips) {
    if (facts.chip) found.push_back(*facts.chip);
  }
  return found;
}

}  // namespace vnpu
