#pragma once

#include "cli/configure/changes.hpp"
#include "cli/configure/configure.hpp"

namespace vnpu::configure {

// What became of one engine.
struct Outcome {
  std::string engine;
  std::vector<FileChange> files;
  std::vector<std::string> notes;
  std::vector<std::string>
      restart_command;  // Makes a running engine read its files; empty if none is needed.
  bool restarted = false;
  bool verified = false;  // The engine itself has confirmed the result.
  std::string error;
  std::string snippet;
};

void print_outcomes(const std::vector<Outcome>& outcomes, const ConfigureOptions& options);

}  // namespace vnpu::configure
