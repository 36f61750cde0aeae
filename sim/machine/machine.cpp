#include "sim/machine/machine.hpp"

#include <algorithm>

namespace vnpu::sim {
namespace {

// The chip's own system takes this memory. Programs report totals of 60.96 GiB on 64 GiB chips, and of 29.5
// GiB on 32 GiB chips.
constexpr std::uint64_t large_hbm_reserve = 3116 * mib;
constexpr std::uint64_t small_hbm_reserve = 2560 * mib;
constexpr std::uint64_t idle_hbm_use = 84 * mib;
constexpr std::uint64_t idle_ddr_use = 1024 * mib;

// No kernel lasts an hour, and sums of durations must not overflow.
constexpr std::int64_t longest_task_ns = 3'600'000'000'000;

struct Submission {
  Stream* stream;
  Task task;
};

void read_ring(Process& process, std::int64_t now_ns, std::vector<Submission>& submissions) {
  TaskRing& ring = *process.ring;
  const std::uint64_t end = ring.written.load(std::memory_order_acquire);
  std::uint64_t next = ring.read.load(std::memory_order_relaxed);
  if (end - next > TaskRing::capacity) next = end;  // The process has scribbled on it.
  for (; next != end; ++next) {
    Task task = ring.tasks[next % TaskRing::capacity];
    task.submitted_ns = std::min(task.submitted_ns, now_ns);
    task.duration_ns = std::clamp<std::int64_t>(task.duration_ns, 0, longest_task_ns);
    const auto stream = process.streams.find(task.stream);
    if (stream != process.streams.end()) submissions.push_back({&stream->second, task});
  }
  ring.read.store(end, std::memory_order_release);
}

}  // namespace

Chip* Machine::find_chip(std::int64_t id) {
  const auto chip = std::ranges::find(chips, id, &Chip::id);
  return chip == chips.end() ? nullptr : &*chip;
}

const Slice* Machine::find_slice(std::int64_t id) const {
  const auto slice = slices_.find(static_cast<int>(id));
  return slice == slices_.end() ? nullptr : &slice->second;
}

const Chip& Machine::chip_of(int device) const {
  return *std::ranges::find(chips, is_slice(device) ? (device - 100) / 16 : device, &Chip::id);
}

bool Machine::exists(int device) const {
  const bool known = slices_.contains(device) || std::ranges::find(chips, device, &Chip::id) != chips.end();
  return known && chip_of(device).present;
}

void Machine::reboot() {
  while (!processes_.empty()) release(*processes_.back());
  containers_.clear();
  timelines_ = {};
  for (Chip& chip : chips) chip.shared = chip.shared && settings.share_recovery;
  while (!settings.slice_recovery && !slices_.empty()) remove_slice(slices_.begin()->first);
}

std::uint64_t Machine::total_memory(int device) const {
  if (const Slice* slice = find_slice(device)) return slice->shape->memory_mib * mib;
  // The second chip of a Duo card reports a little less than the first.
  const bool second_of_duo = model.key == "300I-Duo" && chip_of(device).position % 2 == 1;
  return (second_of_duo ? 43693 : model.memory_mib) * mib;
}

std::uint64_t Machine::usable_memory(int device) const {
  if (is_slice(device) || !model.has_hbm()) return total_memory(device);
  return total_memory(device) - (model.memory_mib > 32768 ? large_hbm_reserve : small_hbm_reserve);
}

std::uint64_t Machine::allocated_memory(int device) const {
  std::uint64_t sum = 0;
  for (const auto& process : processes_) {
    for (const auto& [used, bytes] : process->memory) {
      if (used == device || (is_slice(used) && chip_of(used).id == device)) sum += bytes;
    }
  }
  return sum;
}

std::uint64_t Machine::free_memory(int device) const {
  const std::uint64_t idle_use = model.has_hbm() ? idle_hbm_use : idle_ddr_use;
  const std::uint64_t used = allocated_memory(device) + (is_slice(device) ? 0 : idle_use);
  return usable_memory(device) - std::min(used, usable_memory(device));
}

void Machine::catch_up(std::int64_t now_ns) {
  std::vector<Submission> submissions;
  for (const auto& process : processes_) {
    if (process->ring) read_ring(*process, now_ns, submissions);
  }
  std::ranges::stable_sort(submissions, {}, [](const Submission& one) { return one.task.submitted_ns; });
  timelines_.set_overlap_gain(settings.kernels_overlap ? Timelines::published_overlap_gain : 1);
  for (const auto& [stream, task] : submissions) timelines_.submit(*stream, task);
  timelines_.advance(now_ns);
}

}  // namespace vnpu::sim
