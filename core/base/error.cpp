#include "core/base/error.hpp"

#include <cstring>

#include "core/base/text.hpp"

namespace vnpu {
namespace {

std::string_view fix_for_errno(int code) {
  switch (code) {
    case ENOSPC:
    case EDQUOT:
      return "free some space on that file system";
    case EROFS:
      return "make that file system writable";
    case EACCES:
    case EPERM:
      return "run as root, and check the path's owner and mode";
    case ENOENT:
    case ENOTDIR:
      return "check the path";
    default:
      return "try again, and run 'vnpuctl doctor' if it persists";
  }
}

// Names and paths from outside have no bound, and an engine repeats the line in every event.
std::string shortened(std::string_view text) {
  constexpr std::size_t head = 600;
  constexpr std::size_t tail = 200;
  std::string line = printable(text);
  if (line.size() > head + tail) line.replace(head, line.size() - head - tail, "...");
  return line;
}

}  // namespace

Error::Error(std::string_view what, std::string_view cause, std::string_view fix)
    : std::runtime_error(printable(fmt::format("{}: {}; {}", shortened(what), shortened(cause), fix))),
      fix_length_(printable(fix).size()) {}

std::string_view Error::what_and_cause() const { return {what(), std::strlen(what()) - fix_length_ - 2}; }

std::string_view Error::fix() const { return what() + std::strlen(what()) - fix_length_; }

Error os_error(std::string_view verb, std::string_view subject, int code) {
  return {fmt::format("cannot {} {}", verb, subject), std::strerror(code), fix_for_errno(code)};
}

std::string error_line(const std::exception& error) {
  if (dynamic_cast<const Error*>(&error) != nullptr) return error.what();
  return Error("internal error", error.what(), "report it with the output of 'vnpuctl doctor'").what();
}

}  // namespace vnpu
