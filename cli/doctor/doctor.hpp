#pragma once

#include <string>

namespace vnpu {

struct DoctorOptions {
  std::string container;
  bool exercise = false;
  int chip = -1;     // This chip is exercised. With -1, any idle chip will do.
  std::string cann;  // This CANN is exercised. If it is empty, the usual directories are searched.
  bool json = false;
};

[[nodiscard]] int run_doctor(const DoctorOptions& options);

}  // namespace vnpu
