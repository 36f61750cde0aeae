#include "core/decide/idle_host.hpp"

#include <algorithm>
#include <limits>

namespace vnpu {
namespace {

// The chips of a host are all of one model, so any of them can stand in for one that is missing or silent.
// Its card and links are unknown, so every chip is then taken to combine with every other.
void stand_in_for_absent_chips(Snapshot& snapshot, DriverFacts& facts) {
  std::vector<int> absent = snapshot.missing_chips;
  for (const auto& [id, known] : facts.chips) {
    if (known.failure) absent.push_back(id);
  }
  const std::vector<Chip> described = facts.described();
  if (absent.empty() || described.empty()) return;
  for (const int id : absent) {
    Chip chip = described.front();
    chip.id = id;
    facts.chips[id] = {.chip = chip, .state = ChipState{.chip = id, .shared = true}, .confirmed = true};
  }
  std::vector<int>& chips = snapshot.nodes.chips;
  chips.insert(chips.end(), snapshot.missing_chips.begin(), snapshot.missing_chips.end());
  std::ranges::sort(chips);
  snapshot.missing_chips.clear();
  Topology& topology = facts.topology.emplace(Topology{.chips = chips});
  for (const int id : chips) topology.links.push_back({chips.front(), id, true});
  for (auto& [id, known] : facts.chips) {
    if (known.chip) known.chip->needs_other_die = false;
  }
}

}  // namespace

Snapshot as_idle_host(Snapshot snapshot, const Request& request) {
  snapshot.tenancy = {};
  snapshot.cordons.clear();
  snapshot.missing_chips_may_come = !snapshot.missing_chips.empty();
  if (request.devices.names_slices()) return snapshot;
  snapshot.nodes.slices.clear();
  if (!snapshot.facts) return snapshot;
  stand_in_for_absent_chips(snapshot, *snapshot.facts);
  constexpr int ample = std::numeric_limits<int>::max() / 2;
  for (auto& [id, facts] : snapshot.facts->chips) {
    if (facts.state) facts.state->health = 0;
    facts.slices = {.free_aicore = ample, .free_aicpu = ample};
  }
  return snapshot;
}

}  // namespace vnpu
