#pragma once

#include "libvnpu/compute/batch_queue.hpp"
#include "libvnpu/compute/schedule.hpp"
#include "libvnpu/compute/turn_taker.hpp"

namespace vnpu::limiter {

// This class follows one stream's batches from their launch until they are measured. It charges them to the
// cap and the weight, and tells neighbours how long they will keep the chip. It never sleeps.
class StreamAccount {
 public:
  // This is when the launched work should end.
  struct Forecast {
    Nanos oldest_ends_at = 0;
    Nanos all_ends_at = 0;
    Nanos overdue = 0;  // The oldest batch is this late.
    // Neighbours do not explain the delay, so the batch probably waits for something else than the chip.
    bool is_stalled = false;
  };

  BatchQueue batches;
  CostModel model;
  TurnTaker turns;

  [[nodiscard]] Budget& budget() { return chip_.budget; }
  [[nodiscard]] bool is_on_other_chip_than(const ChipAccess& chip) const;
  // Each batch calls this, because the limits may have changed.
  void use_chip(const ChipAccess& chip);

  // Settles the batches that have finished, and returns whether there were any. The open batch has no end
  // yet.
  bool settle_finished(const Survey& survey);
  void settle(const Survey& survey, const Batch& batch, Nanos elapsed);
  // Notes the launch of a batch that has had its turn. A blocking call is in no queue.
  void note_launch(const Survey& survey, const Batch& batch, bool was_held_back, bool is_blocking);
  void note_closed(Batch& batch);
  // The host has seen that the device has finished everything, the open batch included.
  void note_device_idle();

  [[nodiscard]] const Forecast& forecast() const { return forecast_; }
  // Neighbours are kept off the chip for this long after the forecast, unless the work is seen to end.
  [[nodiscard]] Nanos claim_margin() const;
  void publish_forecast();

 private:
  // This describes the present stretch of an overdue batch, in which it either claims the chip or leaves it.
  struct Stall {
    Nanos since = 0;
    Nanos allowed = 0;
    bool is_released = false;
    bool has_released = false;
  };

  void follow_late_batch(const Survey& survey, Nanos current_time);
  [[nodiscard]] Nanos count_once(const Cost& cost);

  ChipAccess chip_;
  StreamTag tag_;
  Forecast forecast_;
  Nanos recently_repeated_ = 0;
  Nanos recently_measured_ = 0;
  Stall stall_;
};

}  // namespace vnpu::limiter
