#include "libvnpu/common/fault.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <ctime>

namespace vnpu::limiter {
namespace {

// Standard error may be a closed pipe, or a file at the process's size limit. The signal for that would kill
// a program that has not written anything itself. This avoids stdio, because the program owns its locks.
void write_without_signals(const char* text, std::size_t length) {
  sigset_t signals;
  sigset_t earlier_mask;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &signals, &earlier_mask);
  if (syscall(SYS_write, STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
    sigdelset(&signals, errno == EPIPE ? SIGXFSZ : SIGPIPE);
    constexpr timespec no_wait{};
    syscall(SYS_rt_sigtimedwait, &signals, nullptr, &no_wait, _NSIG / 8);
  }
  sigprocmask(SIG_SETMASK, &earlier_mask, nullptr);
}

}  // namespace

Fault fault_of_failed_open(Fault otherwise) {
  return errno == EMFILE || errno == ENFILE ? Fault::no_free_descriptor : otherwise;
}

const char* describe(Fault fault) {
  switch (fault) {
    case Fault::none:
      break;
    case Fault::limits_unreadable:
      return "/.vnpu/live-limits or /.vnpu/limits cannot be read; restart the container";
    case Fault::ledger_unavailable:
      return "no ledger can be opened in /.vnpu/ledger; remove other files from that directory, or restart "
             "the "
             "container";
    case Fault::ledger_damaged:
      return "the ledger in /.vnpu/ledger was changed or removed while in use; end this container's NPU "
             "processes and start them again";
    case Fault::sharing_unavailable:
      return "the container's own page in /.vnpu/sharing was truncated or cannot be opened; restart the "
             "container";
    case Fault::no_free_descriptor:
      return "the process has no free file descriptor; close some files, or raise 'ulimit -n'";
    case Fault::file_size_limit:
      return "the process may not write a file as large as the ledger in /.vnpu/ledger; raise 'ulimit -f' to "
             "1 MiB";
    case Fault::no_file_locks:
      return "the kernel grants no open file description locks; use Linux 3.15 or later";
    case Fault::too_many_processes:
      return "1024 processes of this container use an NPU already; end some of them";
    case Fault::too_many_devices:
      return "this container uses 64 NPUs already; use fewer";
    case Fault::no_host_memory:
      return "the process is out of host memory; raise the container's --memory";
  }
  return "";
}

void print_notice(const char* format, ...) {
  std::array<char, 512> line;
  va_list arguments;
  va_start(arguments, format);
  const int wanted = std::vsnprintf(line.data(), line.size(), format, arguments);
  va_end(arguments);
  const auto length = std::min(static_cast<std::size_t>(std::max(wanted, 0)), line.size() - 1);
  line[length] = '\n';
  write_without_signals(line.data(), length + 1);
}

}  // namespace vnpu::limiter
