#include "cli/monitor/slow_clients.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::seconds longest_connection{4};

bool is_connection_to(int fd, int port) {
  sockaddr_in6 address{};  // The port is at the same place in IPv4's.
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (::getsockname(fd, generic, &size) != 0 ||
      (address.sin6_family != AF_INET && address.sin6_family != AF_INET6))
    return false;
  return ntohs(address.sin6_port) == port && ::getpeername(fd, generic, &size) == 0;
}

}  // namespace

void SlowClients::cut_off() {
  const auto now = std::chrono::steady_clock::now();
  decltype(first_seen_) open;
  for (const std::string& name : list_directory("/proc/self/fd")) {
    // A copy, since the number may be closed and reused meanwhile.
    const UniqueFd copy(::fcntl(static_cast<int>(parse_unsigned(name).value_or(0)), F_DUPFD_CLOEXEC, 0));
    struct stat status {};
    if (!copy || !is_connection_to(copy.get(), port_) || ::fstat(copy.get(), &status) != 0) continue;
    const auto since = open[status.st_ino] = first_seen_.try_emplace(status.st_ino, now).first->second;
    if (now - since >= longest_connection) ::shutdown(copy.get(), SHUT_RDWR);
  }
  first_seen_ = std::move(open);
}

}  // namespace vnpu
