// The stand-in HAL talks to the daemon where the real one makes ioctls. The libraries above the HAL use the
// same channel.
#pragma once

#include <cstdint>

#include "sim/protocol.hpp"

namespace vnpu::sim {

#pragma GCC visibility push(default)
extern "C" {
// Returns a HAL code that says whether the driver could be reached. The function's own code is in the reply.
std::int32_t vnpu_sim_exchange(const Request* request, Reply* reply);
// Returns this process's ring of tasks, or null.
TaskRing* vnpu_sim_task_ring();

// Only the CANN stand-ins call these functions of the real HAL.
std::int32_t drvGetDevNum(std::uint32_t* count);
std::int32_t halDeviceOpen(std::uint32_t device, void* options, void* result);
}
#pragma GCC visibility pop

// Calls a function of the daemon that answers with a HAL code.
inline std::int32_t call_driver(std::string_view function, const std::array<std::int64_t, 5>& args,
                                Reply& reply) {
  const Request request(function, args);
  const std::int32_t status = vnpu_sim_exchange(&request, &reply);
  return status != 0 ? status : reply.code;
}

inline std::int32_t call_driver(std::string_view function, const std::array<std::int64_t, 5>& args = {}) {
  Reply reply;
  return call_driver(function, args, reply);
}

template <typename T>
std::int32_t query_driver(std::string_view function, const std::array<std::int64_t, 5>& args, T& result) {
  Reply reply;
  const std::int32_t status = call_driver(function, args, reply);
  if (status == 0) result = reply.payload.as<T>();
  return status;
}

}  // namespace vnpu::sim
