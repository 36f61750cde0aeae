#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>

// One function for each parser. It returns for any input, and throws if the parser has misbehaved.
namespace vnpu::fuzz {

void command_line(std::string_view input);
void request(std::string_view input);
void scheduler(std::string_view input);
void spec(std::string_view input);
void kubelet_checkpoint(std::string_view input);
void list_file(std::string_view input);
void configuration(std::string_view input);
void lease(std::string_view input);
void ledger(std::string_view input);
void sharing_page(std::string_view input);
void engine_file(std::string_view input);

struct Target {
  std::string_view name;  // Also of its folder in seeds/.
  void (*run)(std::string_view input);
};

inline constexpr auto all_targets = std::to_array<Target>({{"command_line", command_line},
                                                           {"request", request},
                                                           {"scheduler", scheduler},
                                                           {"spec", spec},
                                                           {"kubelet_checkpoint", kubelet_checkpoint},
                                                           {"list_file", list_file},
                                                           {"configuration", configuration},
                                                           {"lease", lease},
                                                           {"ledger", ledger},
                                                           {"sharing_page", sharing_page},
                                                           {"engine_file", engine_file}});

void require(bool holds, std::string_view property);

// Whether the step ran to its end. It may refuse, but only with an Error of one short printable line.
bool accepts(const std::function<void()>& step);

}  // namespace vnpu::fuzz
