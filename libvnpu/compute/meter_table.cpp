#include "libvnpu/compute/meter_table.hpp"

namespace vnpu::limiter {

std::size_t MeterTable::index_of(std::uintptr_t key) const {
  for (std::size_t index = 0; index < capacity; ++index) {
    const std::uintptr_t known = keys_[index].load(std::memory_order_relaxed);
    if (known == key) return index;
    if (known == 0) break;
  }
  return capacity;
}

MeterTable::Entry& MeterTable::lock_meter(std::uintptr_t key) {
  while (true) {
    const std::size_t index = index_of(key);
    if (index == capacity) {
      assign(key);
      continue;
    }
    entries_[index].mutex.lock();
    if (keys_[index].load(std::memory_order_relaxed) == key) return entries_[index];
    entries_[index].mutex.unlock();
  }
}

void MeterTable::assign(std::uintptr_t key) {
  const Locked assigning(assignment_mutex_);
  if (index_of(key) != capacity) return;
  const std::size_t index = assignments_++ % capacity;
  const Locked locked(entries_[index].mutex);
  entries_[index].meter.finish(now() + StreamMeter::patience);
  keys_[index] = key;
}

void MeterTable::finish_all() {
  // Other contexts' streams may be at work, which must not go unpaid.
  const Nanos deadline = now() + StreamMeter::patience;
  for (std::size_t index = 0; index < capacity && keys_[index] != 0; ++index) {
    const Locked locked(entries_[index].mutex);
    entries_[index].meter.finish(deadline);
  }
}

void MeterTable::forget_all() {
  for (std::size_t index = 0; index < capacity && index < assignments_; ++index) {
    entries_[index].mutex.renew();
    entries_[index].meter.forget();
    keys_[index] = 0;
  }
  assignment_mutex_.renew();
  assignments_ = 0;
}

}  // namespace vnpu::limiter
