#include "sim/daemon/namespace_file.hpp"

#include <sys/inotify.h>

#include <array>

#include "core/base/error.hpp"

namespace vnpu::sim {

UniqueFd watch_namespace_file() {
  UniqueFd watch(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!watch || ::inotify_add_watch(watch.get(), namespace_file_path.c_str(), IN_ACCESS) < 0)
    throw os_error("watch", namespace_file_path);
  return watch;
}

bool was_namespace_file_read(const UniqueFd& watch) {
  std::array<char, 4096> events{};
  bool was_read = false;
  while (::read(watch.get(), events.data(), events.size()) > 0) was_read = true;
  return was_read;
}

}  // namespace vnpu::sim
