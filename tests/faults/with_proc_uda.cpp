// with-proc-uda COMMAND [ARGUMENT...]
//
// Runs a command for which /proc/uda/namespace_node exists, and is the simulator's stand-in for that file.
// Nothing can be added to /proc, and the shim is static, so a seccomp filter hands the command's openat calls
// to a supervising process. Only the command and its descendants are affected. It needs Linux 5.9.
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core/base/process.hpp"
#include "sim/daemon/namespace_file.hpp"

namespace {

constexpr std::string_view real_path{"/proc/uda/namespace_node\0", 25};

void require(bool condition, const char* what) {
  if (condition) return;
  std::perror(what);
  _exit(125);
}

bool opens_real_path(const seccomp_notif& call) {
  std::array<char, real_path.size()> path{};
  const iovec ours{path.data(), path.size()};
  const iovec theirs{reinterpret_cast<void*>(call.data.args[1]), path.size()};
  return process_vm_readv(static_cast<pid_t>(call.pid), &ours, 1, &theirs, 1, 0) > 0 &&
         std::string_view(path.data(), path.size()) == real_path;
}

void answer_one_call(int listener) {
  seccomp_notif call{};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
  seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  if (opens_real_path(call)) {
    const vnpu::UniqueFd file(open(vnpu::sim::namespace_file_path.c_str(), O_RDONLY | O_CLOEXEC));
    seccomp_notif_addfd gift{
        .id = call.id, .srcfd = static_cast<__u32>(file.get()), .newfd_flags = O_CLOEXEC};
    const int fd = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    answer = {.id = call.id, .val = fd < 0 ? 0 : fd, .error = fd < 0 ? -ENOENT : 0};
  }
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

// The supervisor lives until the last process under the filter has ended, which may be a container's.
[[noreturn]] void supervise(pid_t command, int channel) {
  int number = -1;
  require(read(channel, &number, sizeof number) == sizeof number, "with-proc-uda: no filter");
  const long process = syscall(SYS_pidfd_open, command, 0);
  const int listener = static_cast<int>(syscall(SYS_pidfd_getfd, process, number, 0));
  require(listener >= 0 && write(channel, "", 1) == 1, "with-proc-uda: cannot take the filter");
  vnpu::silence_standard_streams();
  for (pollfd waiting{.fd = listener, .events = POLLIN}; (waiting.revents & POLLHUP) == 0;) {
    if (poll(&waiting, 1, -1) == 1 && (waiting.revents & POLLIN) != 0) answer_one_call(listener);
  }
  _exit(0);
}

int load_filter() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  require(seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0) == 0 &&
              seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_openat, 0) == 0 && seccomp_load(filter) == 0,
          "with-proc-uda: cannot load a seccomp filter");
  return seccomp_notify_fd(filter);
}

}  // namespace

int main(int argc, char** argv) {
  std::array<int, 2> ends{};
  require(argc > 1 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "usage: with-proc-uda COMMAND");
  const pid_t command = getpid();
  // The supervisor is a grandchild, so that the command has no child that it does not know of.
  if (fork() == 0) {
    close(ends[0]);
    if (fork() == 0) supervise(command, ends[1]);
    _exit(0);
  }
  wait(nullptr);
  close(ends[1]);
  const int listener = load_filter();
  char taken = 0;
  require(write(ends[0], &listener, sizeof listener) == sizeof listener && read(ends[0], &taken, 1) == 1,
          "with-proc-uda: the supervisor did not start");
  execvp(argv[1], argv + 1);
  require(false, argv[1]);
}
