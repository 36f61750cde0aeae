#include "core/decide/idle_host.hpp"

#include <limits>

namespace vnpu {

Snapshot as_idle_host(Snapshot snapshot, const Request& request) {
  snapshot.tenancy = {};
  snapshot.cordons.clear();
  snapshot.missing_chips_may_come = !snapshot.missing_chips.empty();
  if (request.devices.names_slices()) return snapshot;
  snapshot.nodes.slices.clear();
  if (!snapshot.facts) return snapshot;
  constexpr int ample = std::numeric_limits<int>::max() / 2;
  for (auto& [id, facts] : snapshot.facts->chips) {
    if (facts.state) facts.state->health = 0;
    facts.slices = {.free_aicore = ample, .free_aicpu = ample};
  }
  return snapshot;
}

}  // namespace vnpu
