#pragma once

#include <cstdint>

#include "libvnpu/compute/chip_files.hpp"
#include "libvnpu/compute/cost_model.hpp"
#include "libvnpu/compute/rhythm.hpp"

namespace vnpu::limiter {

// This class takes turns with other containers on behalf of one stream. It does all the writing to the
// container's page, one atomic word at a time, so a process can be killed at any instruction.
class TurnTaker {
 public:
  // A container waits this much beyond what its guaranteed share allows, which covers honest neighbours' long
  // kernels.
  static constexpr Nanos tolerance = 200 * millisecond;
  static constexpr Nanos longest_wait = 5 * second;

  constexpr TurnTaker() = default;
  explicit TurnTaker(ChipFiles& files);

  // Without a slot on the chip, every other call does nothing and the container counts as alone.
  [[nodiscard]] bool has_slot() const { return files_ != nullptr; }
  [[nodiscard]] bool has_neighbours() const { return has_neighbours_; }
  [[nodiscard]] Nanos idle_per_launch() const { return rhythm_.idle_per_launch(); }

  void look(Survey& survey);
  // The program wants to launch a new batch.
  void note_arrival(const Survey& survey);

  // Neighbours should not wait for the next launch of a container that its own cap holds back.
  void set_held_back(bool is_held_back);

  // Returns true if the batch may be launched. Otherwise it has slept, at most until `wake_by`, and the
  // caller must look and ask again.
  [[nodiscard]] bool ask_for_turn(Survey& survey, const Batch& batch, bool wants_solitude, Nanos wake_by);
  // Call this once the granted batch has been claimed.
  void begin_batch(const Survey& survey, const Batch& batch);
  void stop_waiting();
  void note_closed(const Batch& batch, Nanos lag);

  // Tells neighbours until when the stream's launched work will keep the chip.
  void claim(Nanos until, bool has_work);
  [[nodiscard]] std::uint32_t reserve_span();
  void publish_span(std::uint32_t span, Interval interval, Nanos work);

  [[nodiscard]] Nanos neighbours_work_within(const Survey& survey, Interval interval);
  // `queued` is how long the batch stood behind neighbours on the chip, which counts as a wait too.
  void charge(const Survey& survey, const Batch& batch, Nanos used, Nanos queued);

 private:
  [[nodiscard]] ChipFiles::OwnPage& page() const { return files_->own_page(); }
  void publish_grace();
  void announce_change();
  void note_oversleep(Nanos oversleep);
  // Returns how much longer the container's guaranteed share lets it wait.
  [[nodiscard]] Nanos count_wait(const Survey& survey);
  void earn_wait(const Survey& survey, Nanos work);
  void add_to_totals(Nanos used, Nanos current_time);

  ChipFiles* files_ = nullptr;
  Rhythm rhythm_;
  std::uint32_t lane_ = 0;
  Nanos claimed_until_ = 0;
  Nanos last_closed_at_ = 0;
  Nanos waiting_since_ = 0;  // This is zero unless the stream waits for its turn.
  Nanos usual_oversleep_ = 0;
  Nanos quiet_until_ =
      0;  // No neighbour has wanted the chip lately, and that need not be checked before this time.
  bool has_neighbours_ = false;
  bool is_held_back_ = false;
};

}  // namespace vnpu::limiter
