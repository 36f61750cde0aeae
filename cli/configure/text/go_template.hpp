#pragma once

#include <string>
#include <string_view>

namespace vnpu::configure {

// Makes TOML of a Go template for TOML, line for line: actions on lines of their own and whole conditional
// blocks become comments, and an action that stands for a value becomes a string.
[[nodiscard]] std::string hide_template_actions(std::string_view text);

// The reverse, also after edits to the rest.
[[nodiscard]] std::string reveal_template_actions(std::string text);

}  // namespace vnpu::configure
