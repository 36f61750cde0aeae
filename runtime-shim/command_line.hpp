#pragma once

#include <span>
#include <string>

namespace vnpu {

// What we need from a runc or crun command line. The real runtime gets it unchanged, and judges the rest.
struct CommandLine {
  std::string verb;  // Empty if there is none, or if the line only asks for help.
  std::string container;
  std::string root;
  std::string log;
  std::string log_format;
  std::string bundle = ".";
  std::string config;  // crun's --config.
  std::string process;
  bool version = false;
  bool help =
      false;  // The line asks for help on the program itself. Help on one command is the real runtime's.

  [[nodiscard]] bool makes_container() const {
    return verb == "create" || verb == "run" || verb == "restore";
  }
};

// `arguments` starts after the program's name.
[[nodiscard]] CommandLine parse_command_line(std::span<const char* const> arguments);

}  // namespace vnpu
