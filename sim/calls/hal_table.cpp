// The driver's half of the HAL. The library keeps a process's addresses and handles; here are only the sums.
#include <algorithm>

#include "abi/hal.hpp"
#include "sim/calls/calls.hpp"

namespace vnpu::sim {
namespace {

constexpr std::size_t max_streams = 2048;
constexpr std::size_t max_events = 65536;

// Arguments: logic id.
int open_device(Call& call) {
  const OpenedNodes& nodes = call.caller.nodes;
  if ((call.model().has_svm_node() && !nodes.svm) || (call.model().has_hdc_node() && !nodes.hdc)) {
    return hal::inner_error;
  }
  if (!call.machine.slices_on(call.device).empty()) return hal::resource_occupied;
  call.caller.memory.try_emplace(call.device);
  return hal::ok;
}

// Arguments: logic id, bytes.
int take_memory(Call& call) {
  if (const int status = open_device(call); status != hal::ok) return status;
  const auto bytes = static_cast<std::uint64_t>(call.arg(1));
  if (bytes > call.machine.free_memory(call.device)) return hal::out_of_memory;
  call.caller.memory[call.device] += bytes;
  return hal::ok;
}

// Arguments: logic id, bytes.
int return_memory(Call& call) {
  const auto held = call.caller.memory.find(call.device);
  if (held != call.caller.memory.end()) held->second -= std::min<std::uint64_t>(held->second, call.arg(1));
  return hal::ok;
}

// Arguments: logic id, bytes that go with it. Physical handles and pools stay.
int close_device(Call& call) {
  return_memory(call);
  if (call.caller.memory[call.device] == 0) call.caller.memory.erase(call.device);
  return hal::ok;
}

// Arguments: logic id, type.
int memory_sizes(Call& call) {
  const std::int64_t type = call.arg(1);
  if (type < hal::info_ddr || type > hal::info_hbm_p2p) return hal::not_supported;
  hal::MemInfo info{};
  if ((type == hal::info_hbm || type == hal::info_hbm_p2p) == call.model().has_hbm()) {
    // Both pairs are used, so that a reader who forgets one gets the wrong sum.
    const std::uint64_t total = call.machine.usable_memory(call.device);
    const std::uint64_t free = call.machine.free_memory(call.device);
    info.total = 512 * mib;
    info.huge_total = total - info.total;
    info.free = std::min(free, info.total);
    info.huge_free = free - info.free;
  }
  return call.give(info);
}

// Inside a slice, families before A2 answer with the id of the slice's chip.
int physical_id(Call& call) {
  return call.give(call.model().family < Family::a2 ? call.chip().id : call.device);
}

int logic_id(Call& call) {
  const int logic = call.logic_of(call.arg(0));
  return logic < 0 ? hal::invalid_device : call.give(logic);
}

// Arguments: logic id, stream, whether the program asked for it (the default stream is not counted).
int create_stream(Call& call) {
  Process& caller = call.caller;
  if (caller.streams.size() >= max_streams) return hal::out_of_memory;
  const Stream stream{.device = call.device,
                      .account = &caller.container->account,
                      .events = &caller.events,
                      .signals = &caller.signals};
  if (!caller.streams.emplace(call.arg(1), stream).second) return hal::invalid_value;
  if (call.arg(2) != 0) ++stream.account->streams_created;
  return hal::ok;
}

int destroy_stream(Call& call) {
  const auto stream = call.caller.streams.find(static_cast<std::uint32_t>(call.arg(0)));
  if (stream == call.caller.streams.end()) return hal::invalid_value;
  call.machine.catch_up(monotonic_ns());
  call.machine.timeline(stream->second.device).remove(stream->second);
  call.caller.streams.erase(stream);
  return hal::ok;
}

// Arguments: stream, count of tasks, event. A stream that is gone has finished everything.
int stream_progress(Call& call) {
  const std::int64_t now = monotonic_ns();
  call.machine.catch_up(now);
  const auto count = static_cast<std::uint64_t>(call.arg(1));
  Progress progress{.completed = count};
  const auto stream = call.caller.streams.find(static_cast<std::uint32_t>(call.arg(0)));
  if (stream != call.caller.streams.end()) {
    const Timeline& chip = call.machine.timeline(stream->second.device);
    progress = {.completed = stream->second.completed,
                .earliest_ns = now + chip.least_time_until(stream->second, count),
                .recent_marks = stream->second.recent_marks};
  }
  const auto event = call.caller.events.find(static_cast<std::uint32_t>(call.arg(2)));
  if (event != call.caller.events.end()) progress.event_ns = event->second;
  return call.give(progress);
}

int create_event(Call& call) {
  if (call.caller.events.size() >= max_events) return hal::out_of_memory;
  call.caller.events[static_cast<std::uint32_t>(call.arg(0))] = 0;
  ++call.caller.container->account.events_created;
  return hal::ok;
}

int destroy_event(Call& call) {
  return call.caller.events.erase(static_cast<std::uint32_t>(call.arg(0))) == 0 ? hal::invalid_value
                                                                                : hal::ok;
}

int note_capture_violation(Call& call) {
  ++call.caller.container->account.capture_violations;
  return hal::ok;
}

struct HalFunction {
  std::string_view name;
  bool takes_logic_id;
  int (*handler)(Call&);
};

constexpr HalFunction hal_functions[] = {
    {"drvGetDevNum", false,
     [](Call& call) { return call.give(static_cast<int>(call.caller.devices.size())); }},
    {"drvDeviceGetPhyIdByIndex", true, physical_id},
    {"drvDeviceGetIndexByPhyId", false, logic_id},
    {"halDeviceOpen", true, open_device},
    {"halDeviceClose", true, close_device},
    {"drvMemDeviceClose", true, close_device},
    {"halMemAlloc", true, take_memory},
    {"halMemFree", true, return_memory},
    {"halMemCreate", true, take_memory},
    {"halMemRelease", true, return_memory},
    {"halMemUnmap", true, return_memory},
    {"halMemPoolCreate", true, take_memory},
    {"halMemPoolDestroy", true, return_memory},
    {"halMemGetInfo", true, memory_sizes},
    {"chip_family", false, [](Call& call) { return call.give(call.model().family); }},
    {"stream_create", true, create_stream},
    {"stream_destroy", false, destroy_stream},
    {"stream_progress", false, stream_progress},
    {"event_create", false, create_event},
    {"event_destroy", false, destroy_event},
    {"capture_violation", false, note_capture_violation}};

}  // namespace

int answer_hal(Call& call) {
  const auto* function = std::ranges::find(hal_functions, call.request.name(), &HalFunction::name);
  if (function == std::end(hal_functions)) return hal::not_supported;
  if (function->takes_logic_id) {
    call.device = call.device_at(call.arg(0));
    if (call.device < 0) return hal::invalid_device;
  }
  return function->handler(call);
}

int addressed_hal_device(const Call& call) {
  const auto* function = std::ranges::find(hal_functions, call.request.name(), &HalFunction::name);
  return function != std::end(hal_functions) && function->takes_logic_id ? call.device_at(call.arg(0)) : -1;
}

void add_hal_names(std::vector<std::string>& names) {
  for (const HalFunction& function : hal_functions) names.emplace_back(function.name);
}

}  // namespace vnpu::sim
