#pragma once

#include "core/base/json.hpp"
#include "core/driver/facts.hpp"

// How facts travel from the driver's child, and lie in the cache. Neither is a promised format.
namespace vnpu {

// The child reads one line of JSON from this descriptor and answers with one, until it is closed.
inline constexpr int driver_channel = 3;
// With this first argument, the child finds libdcmi.so and then runs itself again with the loader's path set.
inline constexpr const char* find_library_flag = "--find-library";

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chip, id, logic_id, card, index_in_card, name, product, die_id,
                                   pci_address, numa_node, aicore, memory_bytes, has_hbm, needs_other_die)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipState, chip, health, shared, processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipReport, chip, state, incomplete)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipLink, from, to, fabric)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Topology, chips, links)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slice, id, template_name, used, memory_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipSlices, slices, free_aicore, free_aicpu, free_memory_bytes)

}  // namespace vnpu
