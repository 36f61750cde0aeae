#pragma once

#include <vector>

#include "core/config/config.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/facts.hpp"

// Which of the chips that could take a request should. Pure functions of plain values.
namespace vnpu {

struct Candidate {
  int chip = 0;
  double fullness = 0;  // From 0, free, to 1.
  int reluctance = 0;   // Among equals the lowest goes first.
};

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
