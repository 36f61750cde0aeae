#pragma once

#include <string>

namespace vnpu {

struct DoctorOptions {
  std::string container;
  bool exercise = false;
  int chip = -1;     // To exercise; -1 for any idle one.
  std::string cann;  // To exercise; empty for the usual folders.
  bool json = false;
};

[[nodiscard]] int run_doctor(const DoctorOptions& options);

}  // namespace vnpu
