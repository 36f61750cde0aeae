#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace vnpu {

// Why something was refused. Callers choose what to do by the kind, and never by the text.
enum class RefusalKind {
  bad_request,  // It can never be granted as it is written.
  no_room,      // It can be granted once another container has ended.
  not_allowed,  // A rule of the operator forbids it.
  host_fault,   // The host or its driver is not working.
};

// The kind's name in JSON output, such as "no_room".
[[nodiscard]] std::string_view name_of(RefusalKind kind);

// What failed, why, and what to do.
struct Refusal {
  RefusalKind kind = RefusalKind::host_fault;
  std::string what;
  std::string cause;
  std::string fix;

  // All three parts as one printable line.
  [[nodiscard]] std::string line() const;
  bool operator==(const Refusal&) const = default;
};

// A refusal on its way up the stack. Its parts are printable, and what() is the whole line.
class Error : public std::runtime_error {
 public:
  explicit Error(const Refusal& refusal);
  Error(std::string_view what, std::string_view cause, std::string_view fix,
        RefusalKind kind = RefusalKind::host_fault);

  [[nodiscard]] const Refusal& refusal() const { return *refusal_; }
  [[nodiscard]] std::string what_and_cause() const;
  [[nodiscard]] const std::string& fix() const { return refusal_->fix; }

 private:
  std::shared_ptr<const Refusal> refusal_;  // Shared, because copying an exception must not throw.
};

// A failed system call on `subject`, with a fix chosen by errno. Builds nothing before it has read errno.
[[nodiscard]] Error os_error(std::string_view verb, std::string_view subject, int code = errno);

// The line to show for any exception.
[[nodiscard]] std::string error_line(const std::exception& error);

}  // namespace vnpu
