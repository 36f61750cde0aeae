#include "libvnpu/compute/stream_meter.hpp"

#include <algorithm>

#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::limiter {
namespace {

// A run holds at most this much work. It is shorter while the cap holds the program back, so that the
// program's steps stay even.
constexpr Nanos unhindered_run_time = 6 * millisecond;
constexpr Nanos held_back_run_time = millisecond;

// A run that the host has not filled within this time is cut short.
constexpr Nanos run_lifetime_alone = 20 * millisecond;
constexpr Nanos run_lifetime_among_neighbours = 4 * millisecond;

// Events are polled, since the runtime's own wait has no deadline in some versions and may spin.
constexpr Nanos shortest_poll = 50 * microsecond;
constexpr Nanos longest_poll = 4 * millisecond;
// Linux lets a sleep last this much longer than asked.
constexpr Nanos timer_slack = 50 * microsecond;
constexpr Nanos spin_time = 150 * microsecond;

// A stream that refused an event is tried again after this time, since it may have been unbound.
constexpr Nanos refusal_lifetime = 20 * millisecond;

Batch::Kind first_kind_of(Work work) {
  return work == Work::kernel ? Batch::Kind::sample : Batch::Kind::graph;
}

}  // namespace

cann::Status StreamMeter::before_launch(Schedule& schedule, const Launch& launch) {
  closes_batch_ = false;
  const bool is_kernel = launch.work == Work::kernel;
  if (is_kernel && refuses_events_until_ != 0 && now() < refuses_events_until_) return cann::ok;
  // A captured launch runs nothing. The replays are timed.
  if (runtime_calls::is_being_captured(launch.stream)) return cann::ok;
  if (is_kernel && has_open_run() && continue_run()) return cann::ok;
  // Without a context the launch fails by itself, with the runtime's own error.
  const auto device = runtime_calls::current_device();
  if (!device) return cann::ok;
  if (has_open_run()) close_batch(launch.stream);

  std::uint32_t physical_id = 0;
  if (const cann::Status status = runtime_calls::physical_id_of(*device, physical_id); status != cann::ok)
    return status;
  const auto chip = schedule.find_chip(physical_id);
  if (!chip) return cann::internal_error;
  // The address of a destroyed stream can come back on another chip.
  if (account_.is_on_other_chip_than(*chip)) finish(0);
  if (!chip->is_metered()) return cann::ok;
  account_.use_chip(*chip);
  device_ = *device;
  ++batch_count_;
  return begin_batch(launch);
}

void StreamMeter::after_launch(cann::Stream stream) {
  if (closes_batch_) close_batch(stream);
}

void StreamMeter::after_blocking_call(Batch batch, Nanos returned_at) {
  // The meter may have started afresh during the call, and the batch has then cost what was paid for it.
  if (!account_.budget().is_open()) return;
  Survey survey;
  account_.turns.look(survey);
  batch.closed_at = returned_at;
  account_.settle(survey, batch, returned_at - batch.opened_at);
  account_.turns.note_closed(batch, 0);
  account_.publish_forecast();
}

void StreamMeter::before_stream_blocks(cann::Stream stream) {
  if (has_open_run() && !runtime_calls::is_being_captured(stream)) close_batch(stream);
}

void StreamMeter::before_host_wait(cann::Stream stream) {
  // CANN lets a thread wait for another device's stream, but not record an event on it.
  if (has_open_run() && account_.turns.has_neighbours() && runtime_calls::current_device() == device_)
    before_stream_blocks(stream);
}

Nanos StreamMeter::watch_work() {
  if (!account_.turns.has_neighbours() || account_.batches.empty()) return 0;
  const Batch& oldest = account_.batches.oldest();
  // A single kernel that has begun is not delayed by anybody, and an open run has no end to watch for.
  if (oldest.closed_at == 0 || (account_.batches.size() == 1 && oldest.kind == Batch::Kind::sample)) return 0;
  Survey survey;
  look_around(survey);
  const StreamAccount::Forecast& forecast = account_.forecast();
  if (account_.batches.empty()) return 0;
  // Around the expected end, the thread spins as CANN's own wait does, so that the result comes no later.
  const Nanos current_time = now();
  const Nanos spin_from = forecast.all_ends_at - spin_time;
  if (current_time >= spin_from && forecast.overdue < spin_time) return current_time;
  // Work that ends far sooner than expected is noticed within a few percent of its time.
  const Nanos nap =
      std::clamp((current_time - account_.batches.oldest().opened_at) / 32, shortest_poll, millisecond);
  const Nanos look_at = std::min(next_look_at(current_time), current_time + nap);
  return current_time < spin_from ? std::min(look_at, spin_from) : look_at;
}

void StreamMeter::after_host_wait(bool stream_is_idle) {
  if (account_.batches.empty()) return;
  if (account_.batches.oldest().closed_at != 0) {
    Survey survey;
    look_around(survey);
  }
  if (!stream_is_idle || !has_open_run() || !account_.turns.has_neighbours()) return;
  // The run cannot be closed here, where its stream may be gone. The next launch does that.
  account_.batches.newest().launches -= run_.withdraw();
  account_.note_device_idle();
}

bool StreamMeter::continue_run() {
  std::uint32_t left = run_.withdraw();
  if (left == 0) return false;
  Batch& run = account_.batches.newest();
  if (run_.is_slow() && account_.turns.has_neighbours()) {
    // Its claim on the chip has run out.
    run.launches -= left;
    return false;
  }
  std::uint32_t kept = --left;
  if (run_.is_slow()) {
    kept = account_.model.pick_up_to(left / 2);
    run_.allow_time(run_lifetime_alone);
  }
  run.launches -= left - kept;
  offer_places(kept);
  return true;
}

void StreamMeter::offer_places(std::uint32_t places) {
  run_.offer(places);
  if (places == 0) closes_batch_ = true;
}

void StreamMeter::close_batch(cann::Stream stream) {
  account_.batches.newest().launches -= run_.withdraw();
  if (account_.batches.record_newest_end(stream)) {
    account_.note_closed(account_.batches.newest());
  } else {
    account_.batches.drop_newest();
  }
}

cann::Status StreamMeter::begin_batch(const Launch& launch) {
  Survey survey;
  account_.turns.look(survey);
  account_.turns.note_arrival(survey);
  if (account_.settle_finished(survey)) is_stuck_ = false;
  const Pace pace = choose_pace(survey);
  if (launch.work == Work::blocking_graph) {
    blocking_ = plan_batch(launch, pace);
    const bool has_waited = pay_and_wait(survey, *blocking_);
    account_.note_launch(survey, *blocking_, has_waited, true);
    return cann::ok;
  }
  wait_for_room(survey, pace, first_kind_of(launch.work));
  if (!account_.batches.is_full()) return open_batch(survey, plan_batch(launch, pace), launch.stream);
  // The newest batch grows by this launch, and all its time will count.
  account_.batches.newest().kind = Batch::Kind::graph;
  account_.batches.newest().graph = 0;
  closes_batch_ = true;
  return cann::ok;
}

Batch StreamMeter::plan_batch(const Launch& launch, const Pace& pace) {
  Batch batch{.kind = first_kind_of(launch.work), .launches = 1, .span = account_.turns.reserve_span()};
  if (launch.work == Work::kernel) {
    Nanos run_time = is_held_back_ ? held_back_run_time : unhindered_run_time;
    if (pace.batch != 0) run_time = std::min(run_time, pace.batch);
    const Nanos idle_per_launch = pace.batch != 0 ? account_.turns.idle_per_launch() : 0;
    const std::uint32_t length =
        has_just_sampled_ ? account_.model.choose_run_length(run_time, idle_per_launch, is_held_back_) : 0;
    has_just_sampled_ = length == 0;
    if (length > 0) batch.kind = Batch::Kind::run;
    batch.launches = std::max(length, 1U);
  } else {
    batch.graph = reinterpret_cast<std::uintptr_t>(launch.graph) + 1;
  }
  batch.booked = batch.expected = account_.model.expected_cost(batch);
  batch.prepaid = account_.model.prepayment(batch);
  return batch;
}

cann::Status StreamMeter::open_batch(Survey& survey, Batch batch, cann::Stream stream) {
  if (const cann::Status status = account_.batches.create_next_events(); status != cann::ok) return status;
  // A stream that has refused an event is tried before any wait, because its launches run nothing.
  if (refuses_events_until_ == 0 || account_.batches.record_next_start(stream)) {
    const bool has_waited = pay_and_wait(survey, batch);
    if (account_.batches.record_next_start(stream)) {
      refuses_events_until_ = 0;
      account_.note_launch(survey, batch, has_waited, false);
      run_.allow_time(account_.turns.has_neighbours() ? run_lifetime_among_neighbours : run_lifetime_alone);
      offer_places(batch.launches - 1);
      return cann::ok;
    }
    account_.budget().correct(-batch.prepaid, now());
    account_.turns.stop_waiting();
  }
  refuses_events_until_ = now() + refusal_lifetime;
  return cann::ok;
}

void StreamMeter::look_around(Survey& survey) {
  account_.turns.look(survey);
  if (account_.settle_finished(survey)) is_stuck_ = false;
}

void StreamMeter::wait_for_room(Survey& survey, const Pace& pace, Batch::Kind kind) {
  Nanos deadline = 0;
  while (!account_.batches.empty() && !is_stuck_) {
    const StreamAccount::Forecast& forecast = account_.forecast();
    const bool needs_result = account_.batches.is_full() ||
                              (account_.batches.newest().kind == kind && !account_.model.can_predict(kind));
    const bool is_paced = pace.batch != 0 && !forecast.is_stalled;
    if (!needs_result && !is_paced) return;
    // Work that may end early is refilled early, unless that would delay a higher priority.
    const Nanos doubt = pace.protects_higher_priority ? 0 : account_.model.cost_uncertainty();
    const Nanos room_at =
        (needs_result ? forecast.oldest_ends_at : forecast.all_ends_at - pace.refill) - doubt;
    const Nanos current_time = now();
    if (!needs_result && room_at <= current_time) return;
    if (deadline == 0) deadline = current_time + patience;
    is_stuck_ = current_time >= deadline;
    const Nanos soonest = std::clamp(std::max(forecast.overdue, doubt / 4) / 4, shortest_poll, longest_poll);
    const Nanos nap = needs_result || forecast.overdue > 0 ? soonest : 0;
    sleep_until(std::min(std::clamp(room_at - timer_slack, current_time + nap, current_time + longest_poll),
                         next_look_at(current_time)));
    look_around(survey);
  }
}

bool StreamMeter::pay_and_wait(Survey& survey, Batch& batch) {
  const Nanos asked_at = batch.opened_at = now();
  const Nanos paid_at = account_.budget().book(batch.prepaid, asked_at, is_contested(survey));
  is_held_back_ = account_.budget().is_capped() && paid_at > asked_at - held_back_run_time;
  while (true) {
    account_.turns.set_held_back(paid_at > batch.opened_at);
    const Nanos look_at = next_look_at(batch.opened_at);
    if (paid_at > batch.opened_at) {
      sleep_until(std::min(paid_at, look_at));
    } else if (account_.turns.ask_for_turn(survey, batch, account_.model.wants_solitude(), look_at)) {
      return batch.opened_at != asked_at;
    }
    look_around(survey);
    batch.opened_at = now();
  }
}

// While its work may be ending, a stream that waits looks at it, so as to hand the chip over in time.
Nanos StreamMeter::next_look_at(Nanos current_time) {
  if (account_.batches.empty() || !account_.turns.has_neighbours()) return INT64_MAX;
  const StreamAccount::Forecast& forecast = account_.forecast();
  const Nanos doubt = std::max(account_.claim_margin(), account_.model.cost_uncertainty());
  const Nanos pause = std::clamp(std::max(doubt, forecast.overdue) / 16, shortest_poll, 4 * shortest_poll);
  return std::max(forecast.all_ends_at - doubt, current_time + (forecast.is_stalled ? millisecond : pause));
}

void StreamMeter::finish(Nanos deadline) {
  // An open run has no end to wait for, and its stream may be gone.
  if (has_open_run()) account_.batches.drop_newest();
  Survey survey;
  for (Nanos pause = 2 * shortest_poll; !account_.batches.empty();
       pause = std::min(pause * 3 / 2, longest_poll)) {
    look_around(survey);
    if (account_.batches.empty()) break;
    if (now() >= deadline) {
      account_.settle(survey, account_.batches.oldest(), now() - account_.batches.oldest().opened_at);
      break;
    }
    sleep_until(now() + pause);
  }
  if (account_.turns.has_slot()) account_.note_device_idle();
  account_.batches.destroy_events();
  forget();
}

void StreamMeter::forget() {
  run_.offer(0);
  account_ = {};
  refuses_events_until_ = 0;
  is_held_back_ = has_just_sampled_ = is_stuck_ = closes_batch_ = false;
}

}  // namespace vnpu::limiter
