#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace vnpu {

enum class Tone { plain, heading, faint, good, warning, bad };

// The text in that tone if standard output is a terminal and NO_COLOR is unset, else as it is.
[[nodiscard]] std::string toned(Tone tone, std::string_view text);

[[nodiscard]] bool output_is_terminal();

void print(std::string_view text);
void print_line(std::string_view text = "");

// ASCII only, so that no text from a container can act on the terminal that shows it.
[[nodiscard]] std::string ascii_json(const nlohmann::json& value, int indent);
void print_json(const nlohmann::json& value);

// One line on standard error, about something that does not stop the command.
void print_warning(std::string_view text);

}  // namespace vnpu
