#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace vnpu::configure {

struct ProgramResult {
  int status = -1;  // It is -1 if the program is missing, was killed or ran out of time.
  std::string output;
  std::string last_error_line;
};

// Runs a program from PATH, with no shell. It finds `inputs` as files at the descriptors 0 and 3.
[[nodiscard]] ProgramResult run_program(std::vector<std::string> words,
                                        const std::pair<std::string, std::string>& inputs = {},
                                        std::chrono::seconds limit = std::chrono::seconds(20));

}  // namespace vnpu::configure
