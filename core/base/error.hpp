#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

namespace vnpu {

// A failure as the user reads it: what failed, why, and what to do. Always one printable line.
class Error : public std::runtime_error {
 public:
  Error(std::string_view what, std::string_view cause, std::string_view fix);

  // The line's two halves, for a message that passes this one on.
  [[nodiscard]] std::string_view what_and_cause() const;
  [[nodiscard]] std::string_view fix() const;

 private:
  std::size_t fix_length_;
};

// A failed system call on `subject`, with a fix chosen by errno. Builds nothing before it has read errno.
[[nodiscard]] Error os_error(std::string_view verb, std::string_view subject, int code = errno);

// The line to show for any exception.
[[nodiscard]] std::string error_line(const std::exception& error);

}  // namespace vnpu
