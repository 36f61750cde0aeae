#pragma once

#include <string>
#include <string_view>

#include "core/base/json.hpp"

// A spec as a file. The seccomp profile is more than half of Docker's spec and is none of our business, so it
// is not parsed: the tree holds its text as a binary value, and only dump_spec() can write such a tree.
namespace vnpu {

inline constexpr std::size_t max_spec_bytes = 16 << 20;

// A bundle's config.json, or exec's process file, as a tree that keeps every field.
[[nodiscard]] Json read_spec(const std::string& path);
[[nodiscard]] Json parse_spec(std::string_view text, const std::string& name);

// The tree is changed while it is written, and is the same afterwards.
[[nodiscard]] std::string dump_spec(Json& spec);

}  // namespace vnpu
