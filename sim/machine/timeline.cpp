#include "sim/machine/timeline.hpp"

#include <cmath>
#include <utility>

namespace vnpu::sim {
namespace {

constexpr double load_memory_ns = 250e6;
// A graph's shorter kernels take their turns in groups, which bounds the work of the daemon.
constexpr double shortest_turn_ns = 1000;
// A neighbour's kernel can vanish with its process, so nobody is told to wait longer than this for one.
constexpr double longest_known_delay_ns = 2e6;
constexpr double signal_delay_ns = 50e3;

double task_left_ns(const Stream& stream) {
  return static_cast<double>(stream.tasks.front().duration_ns) - stream.served_ns;
}

}  // namespace

std::int64_t Stream::work_until(std::uint64_t count) const {
  if (count <= completed) return 0;
  const std::size_t pending = std::min<std::size_t>(count - completed, tasks.size());
  std::int64_t work = -static_cast<std::int64_t>(served_ns);
  for (std::size_t i = 0; i < pending; ++i) work += tasks[i].duration_ns;
  return work;
}

void Timeline::remove(Stream& stream) {
  const bool had_chip = !queue_.empty() && queue_.front() == &stream;
  std::erase(queue_, &stream);
  std::erase(waiting_, &stream);
  stream.tasks.clear();
  stream.served_ns = 0;
  if (had_chip) start_next_kernel();
}

std::int64_t Timeline::least_time_until(const Stream& stream, std::uint64_t count) const {
  if (count <= stream.completed) return 0;
  auto work = static_cast<double>(stream.work_until(count));
  if (std::ranges::count(waiting_, &stream) != 0) {
    work = std::max(work, signal_delay_ns);
  } else if (!queue_.empty() && queue_.front() != &stream) {
    work += std::min(kernel_left_ns_, longest_known_delay_ns);
  }
  return std::llround(work / overlap_gain_);
}

double Timeline::speed() const {
  const auto is_neighbour = [&](const Stream* stream) { return stream->account != queue_.front()->account; };
  return overlap_gain_ != 1 && std::ranges::any_of(queue_, is_neighbour) ? overlap_gain_ : 1;
}

std::int64_t Timeline::kernel_ends_at() const {
  return queue_.empty() ? INT64_MAX : now_ns_ + std::llround(kernel_left_ns_ / speed());
}

void Timeline::pass_until(std::int64_t time_ns) {
  if (time_ns <= now_ns_) return;
  const auto span_ns = static_cast<double>(time_ns - now_ns_);
  const double busy = queue_.empty() ? 0 : 1;
  if (!queue_.empty()) {
    const double work_ns = std::min(span_ns * speed(), kernel_left_ns_);
    Account& account = *queue_.front()->account;
    if (account.busy_ns == 0) account.first_busy_ns = static_cast<double>(now_ns_);
    account.busy_ns += work_ns;
    account.last_busy_ns = std::max(account.last_busy_ns, static_cast<double>(time_ns));
    queue_.front()->served_ns += work_ns;
    kernel_left_ns_ -= work_ns;
  }
  load_ = busy + (load_ - busy) * std::exp(-span_ns / load_memory_ns);
  busy_ns_ += busy * span_ns;
  now_ns_ = time_ns;
}

bool Timeline::finish_kernel() {
  Stream& stream = *queue_.front();
  stream.served_ns += kernel_left_ns_;
  queue_.pop_front();
  const bool has_posted = take_up(stream);
  start_next_kernel();
  return has_posted;
}

// Completes the stream's leading tasks that need no time, and files the stream by the task that follows them.
bool Timeline::take_up(Stream& stream) {
  bool has_posted = false;
  for (; !stream.tasks.empty(); complete_task(stream)) {
    const Task& task = stream.tasks.front();
    if (task.kind == Task::Kind::post) {
      ++(*stream.signals)[task.id];
      has_posted = true;
    } else if (task.kind == Task::Kind::wait) {
      const auto signal = stream.signals->find(task.id);
      if (signal == stream.signals->end()) {
        waiting_.push_back(&stream);
        break;
      }
      if (--signal->second == 0) stream.signals->erase(signal);
    } else if (task_left_ns(stream) >= 0.5) {
      queue_.push_back(&stream);
      if (queue_.size() == 1) start_next_kernel();
      break;
    }
  }
  return has_posted;
}

void Timeline::complete_task(Stream& stream) const {
  const Task& task = stream.tasks.front();
  ++stream.completed;
  if (const auto event = stream.events->find(task.id);
      task.kind == Task::Kind::mark && event != stream.events->end()) {
    event->second = now_ns_;
    stream.recent_marks[stream.marks_passed++ % stream.recent_marks.size()] = {stream.completed, now_ns_,
                                                                               task.id};
  }
  stream.account->kernels += task.kernels;
  stream.served_ns = 0;
  stream.tasks.pop_front();
}

void Timeline::start_next_kernel() {
  if (queue_.empty()) return;
  const Stream& stream = *queue_.front();
  const Task& task = stream.tasks.front();
  const double kernel_ns = static_cast<double>(task.duration_ns) / std::max(task.kernels, 1U);
  kernel_left_ns_ = std::min(std::max(kernel_ns, shortest_turn_ns), task_left_ns(stream));
}

Timeline& Timelines::of(int device) {
  const auto [entry, is_new] = by_device_.try_emplace(device);
  if (is_new) entry->second.overlap_gain_ = overlap_gain_;
  entry->second.pass_until(now_ns_);
  return entry->second;
}

void Timelines::set_overlap_gain(double gain) {
  overlap_gain_ = gain;
  for (auto& [device, line] : by_device_) line.overlap_gain_ = gain;
}

void Timelines::submit(Stream& stream, const Task& task) {
  advance(task.submitted_ns);
  stream.tasks.push_back(task);
  if (stream.tasks.size() == 1 && of(stream.device).take_up(stream)) resume_waiting_streams();
}

void Timelines::advance(std::int64_t until_ns) {
  while (true) {
    const auto first = std::ranges::min_element(
        by_device_, {}, [](const auto& entry) { return entry.second.kernel_ends_at(); });
    if (first == by_device_.end() || first->second.kernel_ends_at() > until_ns) break;
    now_ns_ = std::max(now_ns_, first->second.kernel_ends_at());
    first->second.pass_until(now_ns_);
    if (first->second.finish_kernel()) resume_waiting_streams();
  }
  now_ns_ = std::max(now_ns_, until_ns);
  for (auto& [device, line] : by_device_) line.pass_until(now_ns_);
}

void Timelines::resume_waiting_streams() {
  for (bool has_posted = true; has_posted;) {
    has_posted = false;
    for (auto& [device, line] : by_device_) {
      line.pass_until(now_ns_);
      for (Stream* stream : std::exchange(line.waiting_, {})) has_posted |= line.take_up(*stream);
    }
  }
}

}  // namespace vnpu::sim
