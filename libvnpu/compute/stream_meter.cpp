#include "libvnpu/compute/stream_meter.hpp"

#include <algorithm>

#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::limiter {
namespace {

// Polls, since the runtime's own wait has no deadline in every version and may spin.
bool wait_for_event(cann::Event event, Nanos deadline) {
  Nanos pause = 100 * microsecond;
  while (runtime_calls::is_pending(event)) {
    const Nanos current_time = now();
    if (current_time >= deadline) return false;
    sleep_until(current_time + pause);
    pause = std::min(pause * 3 / 2, CostModel::run_time);
  }
  return true;
}

}  // namespace

cann::Status StreamMeter::before_launch(Schedule& schedule, Work work, cann::Stream stream) {
  closes_batch_ = false;
  // A captured launch runs nothing; the replays are timed.
  if (runtime_calls::is_being_captured(stream)) return cann::ok;
  if (run_.is_open() && work == Work::kernel) {
    continue_run();
    return cann::ok;
  }
  // Without a context the launch fails by itself, with the runtime's own error.
  const auto device = runtime_calls::current_device();
  if (!device) return cann::ok;
  if (run_.is_open()) close_batch(stream);
  if (const cann::Status status = find_budget(schedule, *device); status != cann::ok) return status;
  return budget_.is_capped() ? begin_batch(work, stream) : cann::ok;
}

void StreamMeter::after_launch(cann::Stream stream) {
  if (closes_batch_) close_batch(stream);
}

void StreamMeter::after_blocking_call(BlockingCall call, Nanos returned_at) {
  call.batch.closed_at = returned_at;
  const Cost cost = model_.measure(call.batch, returned_at - call.batch.opened_at, returned_at);
  call.budget.correct(call.budget.note_busy(cost.busy_from, cost.busy_until) - call.batch.prepaid, now());
}

cann::Status StreamMeter::find_budget(Schedule& schedule, std::int32_t device) {
  std::uint32_t physical_id = 0;
  if (const cann::Status status = runtime_calls::physical_id_of(device, physical_id); status != cann::ok) {
    return status;
  }
  const auto budget = schedule.budget_of(physical_id);
  if (!budget) return cann::internal_error;
  // The address of a destroyed stream can come back on another chip.
  if (*budget != budget_) finish(0);
  budget_ = *budget;
  return cann::ok;
}

void StreamMeter::continue_run() {
  const std::uint32_t left = run_.withdraw() - 1;
  std::uint32_t kept = left;
  if (run_.is_slow()) {
    kept = model_.pick_up_to(left / 2);
    run_.restart_clock();
  }
  newest().batch.launches -= left - kept;
  offer_places(kept);
}

void StreamMeter::offer_places(std::uint32_t places) {
  run_.offer(places);
  if (places == 0) closes_batch_ = true;
}

cann::Status StreamMeter::begin_batch(Work work, cann::Stream stream) {
  Batch::Kind kind = work == Work::kernel ? Batch::Kind::sample : Batch::Kind::graph;
  settle_down_to(0, 0);
  if (work == Work::blocking_graph) {
    blocking_ = BlockingCall{pay_and_wait(kind, 1), budget_};
    return cann::ok;
  }
  if (count_ > 0 && newest().batch.kind == kind && !model_.can_predict(kind) && !has_lost_patience_) {
    has_lost_patience_ = !settle_down_to(0, now() + patience);
  }
  if (count_ == batches_.size() && (is_stuck_ || !settle_down_to(count_ - 1, now() + patience))) {
    is_stuck_ = true;
    // The newest batch grows by this launch, and all its time will count.
    newest().batch.kind = Batch::Kind::graph;
    closes_batch_ = true;
    return cann::ok;
  }
  const std::uint32_t run_length =
      work == Work::kernel && has_just_sampled_ ? model_.choose_run_length(is_held_back_) : 0;
  if (run_length > 0) kind = Batch::Kind::run;
  if (work == Work::kernel) has_just_sampled_ = run_length == 0;
  return open_batch(kind, std::max(run_length, 1U), stream);
}

cann::Status StreamMeter::open_batch(Batch::Kind kind, std::uint32_t launches, cann::Stream stream) {
  TimedBatch& timed = unsettled(count_);
  for (cann::Event* event : {&timed.start, &timed.end}) {
    const cann::Status status = *event != nullptr ? cann::ok : runtime_calls::create_event(*event);
    if (status != cann::ok) return status;
  }
  timed.batch = pay_and_wait(kind, launches);
  if (!runtime_calls::record(timed.start, stream)) {
    budget_.correct(-timed.batch.prepaid, now());
    finish(0);
    return cann::ok;
  }
  ++count_;
  run_.restart_clock();
  offer_places(launches - 1);
  return cann::ok;
}

Batch StreamMeter::pay_and_wait(Batch::Kind kind, std::uint32_t launches) {
  Batch batch{
      .kind = kind, .launches = launches, .prepaid = model_.predict(kind, launches), .opened_at = now()};
  const Nanos start = budget_.book(batch.prepaid, batch.opened_at);
  is_held_back_ = start > batch.opened_at - Budget::saving_window / 2;
  if (start > batch.opened_at) {
    sleep_until(start);
    batch.opened_at = now();
  }
  return batch;
}

void StreamMeter::close_batch(cann::Stream stream) {
  newest().batch.launches -= run_.withdraw();
  if (runtime_calls::record(newest().end, stream)) {
    newest().batch.closed_at = now();
  } else {
    --count_;
  }
}

bool StreamMeter::settle_down_to(std::size_t count, Nanos deadline) {
  while (count_ > count) {
    const TimedBatch& timed = unsettled(0);
    if (!wait_for_event(timed.end, deadline)) return false;
    // A batch that cannot be measured has cost what was paid for it.
    if (const auto elapsed = runtime_calls::time_between(timed.start, timed.end))
      settle(timed.batch, *elapsed);
    oldest_ = (oldest_ + 1) % batches_.size();
    --count_;
    is_stuck_ = false;
  }
  return true;
}

void StreamMeter::settle(const Batch& batch, Nanos elapsed) {
  const Nanos current_time = now();
  const Cost cost = model_.measure(batch, elapsed, current_time);
  const Nanos used = budget_.note_busy(cost.busy_from, cost.busy_until) + cost.scattered;
  budget_.correct(used - batch.prepaid, current_time);
}

void StreamMeter::finish(Nanos deadline) {
  // An open run has no end to wait for, and its stream may be gone.
  if (run_.withdraw() > 0) --count_;
  if (!settle_down_to(0, deadline)) settle(unsettled(0).batch, now() - unsettled(0).batch.opened_at);
  for (const TimedBatch& timed : batches_) {
    if (timed.start != nullptr) runtime_calls::destroy_event(timed.start);
    if (timed.end != nullptr) runtime_calls::destroy_event(timed.end);
  }
  forget();
}

void StreamMeter::forget() {
  run_.offer(0);
  budget_ = {};
  model_ = {};
  batches_ = {};
  oldest_ = count_ = 0;
  is_held_back_ = has_just_sampled_ = has_lost_patience_ = is_stuck_ = closes_batch_ = false;
}

}  // namespace vnpu::limiter
