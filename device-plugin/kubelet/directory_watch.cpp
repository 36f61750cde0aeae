#include "device-plugin/kubelet/directory_watch.hpp"

#include <poll.h>
#include <sys/inotify.h>

#include <array>

namespace vnpu::plugin {

// If the host has no inotify instance left, each wait simply takes its whole time.
DirectoryWatch::DirectoryWatch() : events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {}

bool DirectoryWatch::wait_for_change(const std::string& directory, std::chrono::milliseconds limit) {
  // This changes nothing if the same directory is watched already.
  ::inotify_add_watch(events_.get(), directory.c_str(), IN_CREATE | IN_DELETE | IN_MOVED_TO);
  pollfd readable{.fd = events_.get(), .events = POLLIN};
  if (::poll(&readable, 1, static_cast<int>(limit.count())) <= 0) return false;
  std::array<char, 4096> events{};
  while (::read(events_.get(), events.data(), events.size()) > 0) continue;
  return true;
}

}  // namespace vnpu::plugin
