#include "core/start/background_reclaim.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "core/base/log.hpp"
#include "core/commit/reclaim.hpp"

namespace vnpu {
namespace {

[[noreturn]] void reclaim_detached(const Config& config) noexcept {
  try {
    // The engine waits for the end of the container's output, which we would otherwise hold open.
    ::setsid();
    close_descriptors_from(STDERR_FILENO + 1);
    silence_standard_streams();
    if (::chdir("/") == 0 && ::fork() == 0) reclaim_all(ThisHost(config).host, BusySlices::skip);
  } catch (const std::exception& error) {
    log(LogLevel::warning, "gc", error.what());
  }
  ::_exit(0);
}

}  // namespace

void reclaim_in_background(const Config& config) noexcept {
  const pid_t child = ::fork();
  if (child == 0) reclaim_detached(config);
  if (child > 0) ::waitpid(child, nullptr, 0);
}

}  // namespace vnpu
