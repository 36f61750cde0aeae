#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace vnpu {

inline constexpr const char* usual_driver_fix = "check 'npu-smi info' on the host, and run 'vnpuctl doctor'";

class DriverError : public Error {
 public:
  // A DCMI function returned an error code.
  DriverError(std::string_view what, std::string_view function, int code);
  // The driver gave no answer: it hung, crashed or could not be loaded.
  DriverError(std::string_view what, std::string_view cause, std::string_view fix)
      : Error(what, cause, fix) {}

  [[nodiscard]] int code() const { return code_; }  // 0 without an answer.

  // Whether the chip may yet carry out what was asked.
  [[nodiscard]] bool leaves_doubt() const;

 private:
  int code_ = 0;
};

// "-8020 (resource occupied)".
[[nodiscard]] std::string describe_dcmi_code(int code);

}  // namespace vnpu
