#include "libvnpu/compute/rhythm.hpp"

#include <algorithm>
#include <utility>

namespace vnpu::limiter {
namespace {

constexpr int remembered_batches = 16;

}  // namespace

void Rhythm::note_batch(Nanos work, std::uint32_t launches, Nanos lag) {
  work_ += work - work_ / remembered_batches;
  launches_ += launches - launches_ / remembered_batches;
  idle_ -= idle_ / remembered_batches;
  current_burst_ += work;
  // A longer lag is one long pause within the batch.
  if (lag > 0 && lag < launches * short_pause) add_idle_time(lag);
}

void Rhythm::note_pause(Nanos pause) {
  last_pause_ = pause;
  if (returns_soon()) add_idle_time(pause);
  if (current_burst_ > 0) usual_burst_ += (current_burst_ - usual_burst_) / (usual_burst_ == 0 ? 1 : 8);
  current_burst_ = 0;
}

void Rhythm::add_idle_time(Nanos idle) {
  idle_ += idle;
  untaken_idle_ += idle;
}

Nanos Rhythm::take_short_idle_time() { return std::exchange(untaken_idle_, 0); }

Nanos Rhythm::idle_per_launch() const {
  if (idle_ <= work_ / 4) return 0;
  return std::min(static_cast<Nanos>(static_cast<double>(idle_) / std::max(launches_, 1.0)), short_pause);
}

}  // namespace vnpu::limiter
