#include "core/driver/driver_error.hpp"

#include <algorithm>
#include <array>

#include "abi/dcmi.hpp"

namespace vnpu {
namespace {

struct CodeMeaning {
  int code;
  const char* meaning;
  const char* fix = usual_driver_fix;
};

CodeMeaning meaning_of(int code) {
  static constexpr std::array<CodeMeaning, 13> known{{
      {dcmi::kInvalidParameter, "bad parameter"},
      {dcmi::kNotPermitted, "not permitted",
       "this needs root on bare metal, not a container or virtual machine"},
      {dcmi::kInternalError, "internal error"},
      {dcmi::kTimeout, "timeout"},
      {dcmi::kInvalidDeviceId, "bad device id"},
      {dcmi::kNoSuchDevice, "no such device"},
      {dcmi::kIoctlFailed, "ioctl failed"},
      {dcmi::kNotReady, "not ready", "wait until the chips have started, then try again"},
      {dcmi::kUnsupportedInContainer, "busy, or unsupported in a container",
       "stop what uses the chip, and run the engine on the host itself"},
      {dcmi::kFileOperationFailed, "file operation failed"},
      {dcmi::kUpgrading, "upgrading", "try again after the driver's upgrade"},
      {dcmi::kResourceOccupied, "resource occupied", "see who holds the chip with 'vnpuctl status'"},
      {dcmi::kUnsupported, "unsupported", "this chip or driver version cannot do that"},
  }};
  const auto* const found = std::ranges::find(known, code, &CodeMeaning::code);
  return found == known.end() ? CodeMeaning{code, "driver error"} : *found;
}

}  // namespace

std::string describe_dcmi_code(int code) { return fmt::format("{} ({})", code, meaning_of(code).meaning); }

DriverError::DriverError(std::string_view what, std::string_view function, int code)
    : Error(what, fmt::format("the driver's {} returned {}", function, describe_dcmi_code(code)),
            meaning_of(code).fix),
      code_(code) {}

bool dcmi_failure_may_pass(int code) {
  constexpr std::array lasting{dcmi::kInvalidParameter, dcmi::kNotPermitted, dcmi::kUnsupported,
                               dcmi::kUnsupportedInContainer, dcmi::kResourceOccupied};
  return std::ranges::count(lasting, code) == 0;
}

bool DriverError::may_pass() const {
  return code_ == 0 ? silence_ == Silence::crashed : dcmi_failure_may_pass(code_);
}

bool DriverError::is_not_ready() const { return code_ == dcmi::kNotReady || code_ == dcmi::kUpgrading; }

bool DriverError::leaves_doubt() const {
  return code_ == 0 || code_ == dcmi::kTimeout || code_ == dcmi::kReceiveFailed;
}

}  // namespace vnpu
