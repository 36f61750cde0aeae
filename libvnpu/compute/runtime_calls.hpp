#pragma once

#include <cstdint>
#include <optional>

#include "abi/cann.hpp"
#include "libvnpu/compute/clock.hpp"

// This is all that the library asks of CANN. None of it waits for the device.
namespace vnpu::limiter::runtime_calls {

// Returns the calling thread's device, as the program numbers it, or nothing without a context.
[[nodiscard]] std::optional<std::int32_t> current_device();
[[nodiscard]] cann::Status physical_id_of(std::int32_t device, std::uint32_t& physical_id);

[[nodiscard]] bool is_being_captured(cann::Stream stream);
[[nodiscard]] bool is_placeholder(cann::Stream stream);

[[nodiscard]] cann::Status create_event(cann::Event& event);
void destroy_event(cann::Event event);
// Fails on a stream that is bound to a model, where a launch runs nothing.
[[nodiscard]] bool record(cann::Event event, cann::Stream stream);
[[nodiscard]] bool is_pending(cann::Event event);
// `end` must have been reached.
[[nodiscard]] std::optional<Nanos> time_between(cann::Event start, cann::Event end);

}  // namespace vnpu::limiter::runtime_calls
