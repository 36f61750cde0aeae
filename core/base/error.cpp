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
  return printable(line);  // The cut may have split a character.
}

}  // namespace

std::string_view name_of(RefusalKind kind) {
  switch (kind) {
    case RefusalKind::bad_request:
      return "bad_request";
    case RefusalKind::no_room:
      return "no_room";
    case RefusalKind::not_allowed:
      return "not_allowed";
    case RefusalKind::host_fault:
      break;
  }
  return "host_fault";
}

std::string Refusal::line() const {
  return fmt::format("{}: {}; {}", shortened(what), shortened(cause), printable(fix));
}

Error::Error(const Refusal& refusal)
    : std::runtime_error(refusal.line()),
      refusal_(std::make_shared<Refusal>(Refusal{refusal.kind, shortened(refusal.what),
                                                 shortened(refusal.cause), printable(refusal.fix)})) {}

Error::Error(std::string_view what, std::string_view cause, std::string_view fix, RefusalKind kind)
    : Error(Refusal{kind, std::string(what), std::string(cause), std::string(fix)}) {}

std::string Error::what_and_cause() const { return fmt::format("{}: {}", refusal_->what, refusal_->cause); }

Error os_error(std::string_view verb, std::string_view subject, int code) {
  return {fmt::format("cannot {} {}", verb, subject), std::strerror(code), fix_for_errno(code)};
}

std::string error_line(const std::exception& error) {
  if (dynamic_cast<const Error*>(&error) != nullptr) return error.what();
  return Error("internal error", error.what(), "report it with the output of 'vnpuctl doctor'").what();
}

}  // namespace vnpu
