#pragma once

#include <map>
#include <string>

#include "core/host/snapshot.hpp"

// The chips that the operator has taken out of use. Each has a file cordons/ID in the state directory.
namespace vnpu {

inline constexpr std::size_t max_cordon_reason_bytes = 256;

// A file that cannot be read still cordons its chip.
[[nodiscard]] std::map<int, Cordon> read_cordons(const std::string& state);

// Both last over a power cut.
void write_cordon(const std::string& state, int chip, const Cordon& cordon);
void remove_cordon(const std::string& state, int chip);

}  // namespace vnpu
