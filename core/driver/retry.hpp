#pragma once

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>

#include "core/driver/driver_error.hpp"

// Trying a driver call again after a failure that may pass.
namespace vnpu {

// The driver reports some lasting failures, such as a full chip, with the same codes as passing ones.
inline constexpr std::chrono::milliseconds brief_retry{1500};

// Only a driver that says that it is not ready gets the whole limit for a call on one chip.
[[nodiscard]] inline std::chrono::milliseconds retry_limit(const DriverError& error,
                                                           std::chrono::milliseconds limit) {
  return error.is_not_ready() ? limit : std::min(limit, brief_retry);
}

// Tries until `attempt` returns true or the next pause would pass the limit. Returns the last result.
template <class Attempt>
bool retry_until(const std::chrono::milliseconds& limit, const Attempt& attempt) {
  using std::chrono::milliseconds;
  const auto began = std::chrono::steady_clock::now();
  for (milliseconds pause(50); !attempt(); pause = std::min(pause * 2, milliseconds(1000))) {
    if (std::chrono::steady_clock::now() + pause > began + limit) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

// Returns what `call` returns. A passing failure is retried for as long as `limit_for` gives for it.
template <class Limit, class Call>
auto retry_driver(const Limit& limit_for, const Call& call) {
  std::optional<decltype(call())> result;
  std::exception_ptr failure;
  std::chrono::milliseconds limit{};
  retry_until(limit, [&] {
    try {
      result = call();
      return true;
    } catch (const DriverError& error) {
      if (!error.may_pass()) throw;
      failure = std::current_exception();
      limit = limit_for(error);
      return false;
    }
  });
  if (!result) std::rethrow_exception(failure);
  return std::move(*result);
}

// For initialising the driver, where no failure that may pass has a lasting twin.
template <class Call>
auto retry_start(std::chrono::milliseconds limit, const Call& call) {
  return retry_driver([&](const DriverError&) { return limit; }, call);
}

// For a call on one chip.
template <class Call>
auto retry_call(std::chrono::milliseconds limit, const Call& call) {
  return retry_driver([&](const DriverError& error) { return retry_limit(error, limit); }, call);
}

}  // namespace vnpu
