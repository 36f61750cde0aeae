#pragma once

#include <optional>
#include <string>
#include <string_view>

// A lease's id is 32 hexadecimal digits. Its last 16 are random, and the rest only speed up searching:
//
//     HHHHHHHH c41b1d CC RRRRRRRRRRRRRRRR
//
// H is a hash of the container's id. C is the chip, or ff unless the lease concerns one undivided chip alone.
// The first release wrote random digits in place of the mark and the chip.
namespace vnpu {

inline constexpr std::size_t lease_id_length = 32;

[[nodiscard]] std::string new_lease_id(const std::string& container, std::optional<int> only_chip);
[[nodiscard]] bool is_lease_id(std::string_view text);

// How the id of each lease of this container begins.
[[nodiscard]] std::string lease_id_prefix(const std::string& container);

[[nodiscard]] std::optional<int> chip_in_lease_id(std::string_view id);

}  // namespace vnpu
