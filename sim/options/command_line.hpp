// The commands of vnpu-sim as plain values. The program and its daemon read the same words with this parser.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vnpu::sim {

using OptionalText = std::optional<std::string>;

// This is the answer to --help and --version.
struct PrintText {
  std::string text;
};
struct ListModels {};
struct Up {
  std::string model = "910B3";
  OptionalText chips;
  OptionalText share;
  OptionalText prefix;
  OptionalText physical_ids;
  OptionalText card_ids;
  OptionalText hccs_group;
  OptionalText driver_version;
  bool sparse = false;
  bool renumber = false;
  bool install_for_all = false;
};
struct Down {};
struct ShowStatus {
  bool json = false;
};
struct SetFault {
  std::string function;
  std::string behaviour;
  OptionalText chips;
  OptionalText times;
  OptionalText after;
};
struct ListFaultFunctions {};
struct ClearFaults {};
struct ReleaseCalls {
  OptionalText function;
  OptionalText chips;
};
struct CreateSlice {
  std::string chip;
  std::string template_name;
  OptionalText id;
};
struct DestroySlice {
  std::string id;
  bool force = false;
};
struct ChangeSettings {
  std::string target;
  std::vector<std::string> settings;
};
struct Reboot {
  OptionalText late_chips;
};

using Command = std::variant<PrintText, ListModels, Up, Down, ShowStatus, SetFault, ListFaultFunctions,
                             ClearFaults, ReleaseCalls, CreateSlice, DestroySlice, ChangeSettings, Reboot>;

// Throws an Error for bad usage. The words do not include the program's name.
[[nodiscard]] Command parse_command(const std::vector<std::string>& words);

}  // namespace vnpu::sim
