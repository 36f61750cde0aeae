#include "cli/doctor/child.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/waiting.hpp"

namespace vnpu::doctor {
namespace {

[[noreturn]] void become_helper(int channel, const std::function<void()>& work) {
  try {
    ::setsid();  // The terminal's Ctrl-C must not reach the child, which has to clean up.
    silence_standard_streams();
    if (::dup2(channel, STDIN_FILENO) < 0 || ::dup2(channel, STDOUT_FILENO) < 0) ::_exit(1);
    close_descriptors_from(STDERR_FILENO + 1);
    work();
  } catch (const std::exception& error) {
    Child::say(error_line(error));
  }
  ::_exit(0);
}

}  // namespace

Child::Child(const std::function<void()>& work) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw os_error("start", "a helper");
  channel_ = UniqueFd(ends[0]);
  const UniqueFd helpers_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw os_error("start", "a helper");
  if (pid_ == 0) become_helper(helpers_end.get(), work);
}

Child::~Child() {
  dismiss();
  const auto has_exited = [&] { return ::waitpid(pid_, nullptr, WNOHANG) != 0; };
  if (wait_until(std::chrono::seconds(10), has_exited)) return;
  ::kill(pid_, SIGKILL);
  wait_until(std::chrono::seconds(1), has_exited);
}

std::optional<std::string> Child::read_line(std::chrono::seconds timeout) {
  constexpr std::size_t longest_line = 4096;
  std::string line;
  for (char next = 0; line.size() < longest_line; line += next) {
    pollfd readable{.fd = channel_.get(), .events = POLLIN};
    if (::poll(&readable, 1, static_cast<int>(timeout.count() * 1000)) != 1 ||
        ::read(channel_.get(), &next, 1) != 1)
      return std::nullopt;
    if (next == '\n') break;
  }
  return line;
}

// A helper that has ended shows as a missing line.
void Child::tell(char step) { (void)::send(channel_.get(), &step, 1, MSG_NOSIGNAL); }

void Child::dismiss() { ::shutdown(channel_.get(), SHUT_WR); }

void Child::say(const std::string& line) {
  (void)::send(STDOUT_FILENO, (line + "\n").data(), line.size() + 1, MSG_NOSIGNAL);
}

void Child::await_dismissal() {
  char ignored = 0;
  while (::read(STDIN_FILENO, &ignored, 1) < 0 && errno == EINTR) {
  }
}

}  // namespace vnpu::doctor
