#pragma once

#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace vnpu {

inline constexpr const char* usual_driver_fix = "check 'npu-smi info' on the host, and run 'vnpuctl doctor'";

class DriverError : public Error {
 public:
  // Why the driver gave no answer.
  enum class Silence { hung, crashed, unusable };

  // A DCMI function returned an error code.
  DriverError(std::string_view what, std::string_view function, int code);
  DriverError(std::string_view what, std::string_view cause, std::string_view fix,
              Silence silence = Silence::unusable)
      : Error(what, cause, fix), silence_(silence) {}

  [[nodiscard]] int code() const { return code_; }  // 0 without an answer.

  // Whether the chip may yet carry out what was asked.
  [[nodiscard]] bool leaves_doubt() const;
  // Whether the same call may work in a moment. A call that hung has used up its time.
  [[nodiscard]] bool may_pass() const;
  // Whether the driver says that it is starting or being upgraded.
  [[nodiscard]] bool is_not_ready() const;

 private:
  int code_ = 0;
  Silence silence_ = Silence::unusable;
};

// Whether a DCMI call that returned this code may work in a moment.
[[nodiscard]] bool dcmi_failure_may_pass(int code);

// "-8020 (resource occupied)".
[[nodiscard]] std::string describe_dcmi_code(int code);

}  // namespace vnpu
