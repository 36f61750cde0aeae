#include "core/driver/namespace_sweep.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/unique_fd.hpp"

namespace vnpu {

// The driver looks for ended containers whenever this file is read.
void sweep_ended_namespaces() noexcept {
  const UniqueFd file(::open("/proc/uda/namespace_node", O_RDONLY | O_CLOEXEC));
  char first = 0;
  while (file && ::read(file.get(), &first, 1) < 0 && errno == EINTR) {
  }
}

}  // namespace vnpu
