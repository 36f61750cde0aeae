#pragma once

#include <vector>

#include "core/config/config.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/facts.hpp"

// Which of the chips that could take a request should.
namespace vnpu {

struct Candidate {
  int chip = 0;
  double fullness = 0;  // From 0, free, to 1.
  int penalty = 0;      // Among equally full chips, the lowest goes first.
};

// Each penalty outweighs all those below it.
namespace placement_penalty {
inline constexpr int unknown_processes = 4;   // Someone uses the chip without a lease.
inline constexpr int seen_by_privileged = 2;  // A privileged container names it, and may be using it.
inline constexpr int wrong_share_mode =
    1;  // Chips in share mode are kept for limits, and others for the rest.
}  // namespace placement_penalty

// The best candidate first.
void rank_candidates(std::vector<Candidate>& candidates, Placement placement);

// Chooses `count` candidates that can work together, or one more to complete an A3's pair of dies.
// Empty if there is no such set.
[[nodiscard]] std::vector<int> choose_chips(std::vector<Candidate> candidates, int count,
                                            const std::vector<Chip>& chips, const Topology& topology,
                                            Placement placement);

// Adds the links that the table knows of, for drivers that report none. Those groups talk through the host.
[[nodiscard]] Topology with_known_links(Topology topology, const std::vector<Chip>& chips,
                                        const ChipTable& table);

}  // namespace vnpu
