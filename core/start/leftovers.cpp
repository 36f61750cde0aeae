#include "core/start/leftovers.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "core/base/log.hpp"
#include "core/driver/child_driver.hpp"
#include "core/grant/reclaim.hpp"

namespace vnpu {
namespace {

void reclaim_what_is_free(Host& host) noexcept {
  try {
    reclaim_all(host, std::chrono::seconds(0));
  } catch (const std::exception& error) {
    log(LogLevel::warning, "gc", error.what());
  }
}

[[noreturn]] void reclaim_detached(const Host& parent) noexcept {
  try {
    // The engine waits for the end of the container's output, which we would otherwise hold open.
    ::setsid();
    close_descriptors_from(STDERR_FILENO + 1);
    silence_standard_streams();
    if (::chdir("/") == 0 && ::fork() == 0) {
      ChildDriver driver(parent.config().driver_prefix, parent.config().driver_timeout);
      Host host(parent.config(), driver, parent.store().folder(), parent.dev_folder());
      reclaim_what_is_free(host);
    }
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

void reclaim_leftovers(Host& host, bool driver_in_use) noexcept {
  if (driver_in_use) {
    reclaim_what_is_free(host);
    return;
  }
  const pid_t child = ::fork();
  if (child == 0) reclaim_detached(host);
  if (child > 0) ::waitpid(child, nullptr, 0);
}

}  // namespace vnpu
