#include "bench/compute/virtual_process.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <stdexcept>

#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::model {
namespace {

constexpr Nanos launch_time = 3 * microsecond;
constexpr Nanos event_call_time = 2 * microsecond;
// The host learns this much later that a stream has finished.
constexpr Nanos synchronise_delay = 30 * microsecond;

Process* running_process = nullptr;

// The kernel reads a futex word, so a truncated page is an error and no crash. This does the same.
bool word_differs(const void* word, std::uint32_t seen) {
  std::uint32_t value = seen;
  const iovec local{&value, sizeof value};
  const iovec remote{const_cast<void*>(word), sizeof value};
  ::process_vm_readv(::getpid(), &local, 1, &remote, 1, 0);
  return value != seen;
}

void require_launch(const limiter::LaunchGate& gate) {
  if (gate.status() != cann::ok) throw std::runtime_error("the library refused a launch");
}

}  // namespace

Process::Process(Machine& machine, Setup setup)
    : machine_(machine),
      setup_(std::move(setup)),
      metering_(setup_.root.empty() ? nullptr : std::make_unique<limiter::Metering>()),
      stream_{
          .device = setup_.chip, .account = setup_.account, .events = &events_, .signals = &machine.signals},
      runs_at_(machine.now),
      stack_(256 << 10) {
  ::getcontext(&context_);
  context_.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_.size()};
  void (*const start)() = [] {
    Process& process = current();
    process.setup_.program(process);
    process.yield_until(INT64_MAX);
  };
  ::makecontext(&context_, start, 0);
}

Process& Process::current() { return *running_process; }

void Process::resume() {
  running_process = this;
  ::swapcontext(&host_context_, &context_);
}

void Process::kill() {
  machine_.chips.advance(machine_.now);
  machine_.chips.of(setup_.chip).remove(stream_);
  runs_at_ = INT64_MAX;
  watched_word_ = nullptr;
}

void Process::yield_until(Nanos time) {
  runs_at_ = time;
  ::swapcontext(&context_, &host_context_);
}

void Process::work_on_host(Nanos time) { yield_until(now() + time); }

void Process::sleep_until(Nanos time, const void* watched_word, std::uint32_t seen) {
  if (time <= now() || (watched_word != nullptr && word_differs(watched_word, seen)))
    return work_on_host(microsecond);
  watched_word_ = watched_word;
  seen_ = seen;
  yield_until(time);
  watched_word_ = nullptr;
  ++machine_.wake_ups;
  work_on_host(machine_.wake_delay + static_cast<Nanos>(random()()) % (machine_.wake_delay / 2));
}

void Process::wake_watchers() {
  for (const auto& other : machine_.processes) {
    if (other->watched_word_ != nullptr && word_differs(other->watched_word_, other->seen_))
      other->runs_at_ = now();
  }
}

void Process::submit(sim::Task task) {
  task.submitted_ns = now();
  machine_.chips.submit(stream_, task);
}

sim::EventTimes& Process::current_event_times() {
  machine_.chips.advance(now());
  return events_;
}

void Process::launch(Nanos kernel) {
  std::optional<limiter::LaunchGate> gate;
  if (metering_) require_launch(gate.emplace(*metering_, limiter::Launch{limiter::Work::kernel, &stream_}));
  work_on_host(launch_time);
  submit({.duration_ns = kernel, .kernels = 1});
}

void Process::replay(const Graph& graph) {
  std::optional<limiter::LaunchGate> gate;
  if (metering_) {
    const limiter::Launch launch{limiter::Work::graph, &stream_, const_cast<Graph*>(&graph)};
    require_launch(gate.emplace(*metering_, launch));
  }
  work_on_host(launch_time);
  for (const sim::Task& task : graph) submit(task);
}

void Process::post(std::uint32_t signal) { submit({.kind = sim::Task::Kind::post, .id = signal}); }

void Process::wait_for(std::uint32_t signal) {
  if (metering_) metering_->before_stream_blocks(&stream_, true);
  submit({.kind = sim::Task::Kind::wait, .id = signal});
}

void Process::synchronise() {
  const bool is_seen = metering_ && !hides_its_waits;
  if (is_seen) metering_->before_stream_wait(&stream_);
  for (machine_.chips.advance(now()); !stream_.tasks.empty(); machine_.chips.advance(now())) {
    const std::uint64_t count = stream_.completed + stream_.tasks.size();
    work_on_host(std::max(machine_.chips.of(setup_.chip).least_time_until(stream_, count), 5 * microsecond));
  }
  work_on_host(synchronise_delay);
  if (is_seen) metering_->after_stream_wait(&stream_);
}

}  // namespace vnpu::model

namespace vnpu::limiter {

using model::Process;

void calibrate_clock() {}
Nanos now() { return Process::current().now(); }
Nanos coarse_now() { return now() / (4 * millisecond) * (4 * millisecond); }
void sleep_until(Nanos time) { Process::current().sleep_until(time); }
void sleep_on_word(const void* word, std::uint32_t seen, Nanos time) {
  Process::current().sleep_until(time, word, seen);
}
void wake_sleepers_on(const void* /*word*/) { Process::current().wake_watchers(); }

}  // namespace vnpu::limiter

// An event is its number in the process's table, where its time is zero until it has been reached.
namespace vnpu::limiter::runtime_calls {
namespace {

std::uint32_t number_of(cann::Event event) {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(event));
}
Nanos& time_of(cann::Event event) { return Process::current().current_event_times().at(number_of(event)); }

}  // namespace

std::optional<std::int32_t> current_device() { return Process::current().setup().chip; }

cann::Status physical_id_of(std::int32_t device, std::uint32_t& physical_id) {
  physical_id = static_cast<std::uint32_t>(device);
  return cann::ok;
}

bool is_being_captured(cann::Stream /*stream*/) { return false; }
bool is_placeholder(cann::Stream /*stream*/) { return false; }

cann::Status create_event(cann::Event& event) {
  sim::EventTimes& events = Process::current().current_event_times();
  event = reinterpret_cast<cann::Event>(events.size() + 1);
  events[number_of(event)] = 0;
  return cann::ok;
}

void destroy_event(cann::Event /*event*/) {}

bool record(cann::Event event, cann::Stream /*stream*/) {
  Process::current().work_on_host(model::event_call_time);
  time_of(event) = 0;
  Process::current().submit({.kind = sim::Task::Kind::mark, .id = number_of(event)});
  return true;
}

bool is_pending(cann::Event event) {
  Process::current().work_on_host(model::event_call_time);
  return time_of(event) == 0;
}

std::optional<Nanos> time_between(cann::Event start, cann::Event end) {
  return time_of(end) - time_of(start);
}

}  // namespace vnpu::limiter::runtime_calls
