#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

namespace vnpu {

using Json = nlohmann::json;

inline constexpr int max_json_depth = 64;
inline constexpr int max_json_values = 500'000;

enum class Comments { refused, allowed };

// Parses text from outside within the limits above. The error names `name`, with line and column.
[[nodiscard]] Json parse_json(std::string_view text, std::string_view name,
                              Comments comments = Comments::refused);

// The text of the object at `outer`.`inner` in a JSON text, found without parsing. It is empty if there is
// none.
[[nodiscard]] std::string_view find_inner_object(std::string_view text, std::string_view outer,
                                                 std::string_view inner);

// Compact unless indented. Broken UTF-8 is replaced, never an error.
[[nodiscard]] std::string dump_json(const Json& value, int indent = -1);

// The member, or null if it is absent or `object` is no object. Go engines write null for absent.
[[nodiscard]] const Json& member(const Json& object, const std::string& key);

// The member if it is a string, else "".
[[nodiscard]] std::string text_member(const Json& object, const std::string& key);

}  // namespace vnpu
