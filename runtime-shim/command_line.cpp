#include "runtime-shim/command_line.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace vnpu {
namespace {

// The flags that take a value, which may then look like a verb or an id.
struct ValueFlag {
  std::string_view name;
  std::string CommandLine::*field = nullptr;
};

constexpr auto global_flags = std::to_array<ValueFlag>({{"root", &CommandLine::root},
                                                        {"log", &CommandLine::log},
                                                        {"log-format", &CommandLine::log_format},
                                                        {"log-level"},
                                                        {"criu"},
                                                        {"rootless"},
                                                        {"cgroup-manager"}});

constexpr auto create_flags = std::to_array<ValueFlag>({{"bundle", &CommandLine::bundle},
                                                        {"b", &CommandLine::bundle},
                                                        {"config", &CommandLine::config},
                                                        {"f", &CommandLine::config},
                                                        {"console-socket"},
                                                        {"pidfd-socket"},
                                                        {"pid-file"},
                                                        {"preserve-fds"},
                                                        {"image-path"},
                                                        {"work-path"},
                                                        {"manage-cgroups-mode"},
                                                        {"empty-ns"},
                                                        {"lsm-profile"},
                                                        {"lsm-mount-context"},
                                                        {"network-lock"}});

constexpr auto exec_flags = std::to_array<ValueFlag>({{"process", &CommandLine::process},
                                                      {"p", &CommandLine::process},
                                                      {"console-socket"},
                                                      {"pidfd-socket"},
                                                      {"cwd"},
                                                      {"env"},
                                                      {"e"},
                                                      {"user"},
                                                      {"u"},
                                                      {"additional-gids"},
                                                      {"g"},
                                                      {"pid-file"},
                                                      {"process-label"},
                                                      {"apparmor"},
                                                      {"cap"},
                                                      {"c"},
                                                      {"preserve-fds"},
                                                      {"cgroup"}});

class ArgumentReader {
 public:
  ArgumentReader(std::span<const char* const> arguments, CommandLine& line) : rest_(arguments), line_(line) {}

  // Reads flags up to the next word that is none, and returns that word.
  std::string next_word(std::span<const ValueFlag> flags) {
    while (!rest_.empty()) {
      const std::string_view argument = take();
      if (argument == "--") return rest_.empty() ? "" : std::string(take());
      if (argument.size() < 2 || !argument.starts_with('-')) return std::string(argument);
      read_flag(argument, flags);
    }
    return "";
  }

  [[nodiscard]] bool asks_for_help() const { return help_; }

 private:
  std::string_view take() {
    const std::string_view argument = rest_.front();
    rest_ = rest_.subspan(1);
    return argument;
  }

  // runc takes -name, --name and either with =VALUE. crun also takes -bVALUE.
  void read_flag(std::string_view argument, std::span<const ValueFlag> flags) {
    const bool two_dashes = argument.starts_with("--");
    const std::string_view text = argument.substr(two_dashes ? 2 : 1);
    const std::string_view name = text.substr(0, text.find('='));
    help_ |= name == "help" || name == "h";
    line_.version |= line_.verb.empty() && (name == "version" || name == "v");
    if (const auto flag = std::ranges::find(flags, name, &ValueFlag::name); flag != flags.end()) {
      if (name.size() == text.size() && rest_.empty()) return;
      store(*flag, name.size() < text.size() ? text.substr(name.size() + 1) : take());
    } else if (const auto letter = std::ranges::find(flags, name.substr(0, 1), &ValueFlag::name);
               !two_dashes && letter != flags.end()) {
      store(*letter, text.substr(1));
    }
  }

  void store(const ValueFlag& flag, std::string_view value) {
    if (flag.field != nullptr) line_.*flag.field = value;
  }

  std::span<const char* const> rest_;
  CommandLine& line_;
  bool help_ = false;
};

}  // namespace

CommandLine parse_command_line(std::span<const char* const> arguments) {
  CommandLine line;
  ArgumentReader reader(arguments, line);
  line.verb = reader.next_word(global_flags);
  line.help = arguments.empty() || (line.verb.empty() && reader.asks_for_help()) ||
              (line.verb == "help" && arguments.size() == 1);
  if (line.makes_container()) {
    line.container = reader.next_word(create_flags);
    // Flags may follow the id here. After exec's id comes the user's command.
    while (!reader.next_word(create_flags).empty()) continue;
    if (line.bundle.empty()) line.bundle = ".";
  } else if (line.verb == "exec") {
    line.container = reader.next_word(exec_flags);
  } else if (line.verb == "delete") {
    line.container = reader.next_word({});
  }
  if (reader.asks_for_help() || line.version) line.verb.clear();
  return line;
}

}  // namespace vnpu
