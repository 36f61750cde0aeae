#include "sim/daemon/sockets.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/base/error.hpp"

namespace vnpu::sim {
namespace {

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace

UniqueFd listen_at(const std::string& path, int type, mode_t mode) {
  UniqueFd socket(::socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_un address = address_of(path);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), mode) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    throw os_error("listen at", path);
  }
  return socket;
}

UniqueFd connect_to(const std::string& path, int type) {
  UniqueFd socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  const sockaddr_un address = address_of(path);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

std::string receive_until_end(int socket) {
  std::string bytes;
  char block[4096];
  for (ssize_t count = 0; (count = ::recv(socket, block, sizeof block, 0)) > 0;) bytes.append(block, count);
  return bytes;
}

void send_and_end(int socket, const std::string& bytes) {
  // A blocking stream socket takes everything, unless the other side has gone and needs no answer.
  ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  ::shutdown(socket, SHUT_WR);
}

}  // namespace vnpu::sim
