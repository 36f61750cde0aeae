#include "sim/machine/timeline.hpp"

#include <cmath>

namespace vnpu::sim {
namespace {

constexpr double load_memory_ns = 250e6;

double work_left(const Stream& stream) {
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

void Timeline::submit(Stream& stream, const Task& task) {
  advance(task.submitted_ns);
  stream.tasks.push_back(task);
  if (stream.tasks.size() > 1) return;
  runners_.push_back({&stream, 1});
  share_out();
  retire_finished();
}

void Timeline::advance(std::int64_t until_ns) {
  double left = static_cast<double>(until_ns) - now_ns_;
  while (left > 0) {
    double span = left;
    for (const Runner& runner : runners_) span = std::min(span, work_left(*runner.stream) * runner.slowdown);
    pass(span);
    retire_finished();
    left -= span;
  }
}

void Timeline::remove(Stream& stream) {
  std::erase_if(runners_, [&](const Runner& runner) { return runner.stream == &stream; });
  stream.tasks.clear();
  stream.served_ns = 0;
  share_out();
}

void Timeline::pass(double span_ns) {
  for (const auto& [stream, slowdown] : runners_) {
    Account& account = *stream->account;
    if (account.busy_ns == 0) account.first_busy_ns = now_ns_;
    account.busy_ns += span_ns / slowdown;
    account.last_busy_ns = std::max(account.last_busy_ns, now_ns_ + span_ns);
    stream->served_ns += span_ns / slowdown;
  }
  const double busy = runners_.empty() ? 0 : 1;
  load_ = busy + (load_ - busy) * std::exp(-span_ns / load_memory_ns);
  busy_ns_ += busy * span_ns;
  now_ns_ += span_ns;
}

void Timeline::retire_finished() {
  for (const Runner& runner : runners_) {
    Stream& stream = *runner.stream;
    // Half a nanosecond absorbs the rounding of shared time.
    while (!stream.tasks.empty() && work_left(stream) < 0.5) {
      const Task& task = stream.tasks.front();
      if (const auto event = stream.events->find(task.event); event != stream.events->end()) {
        event->second = std::llround(now_ns_);
      }
      stream.account->kernels += task.kernels;
      stream.served_ns = 0;
      ++stream.completed;
      stream.tasks.pop_front();
    }
  }
  if (std::erase_if(runners_, [](const Runner& runner) { return runner.stream->tasks.empty(); }) != 0)
    share_out();
}

void Timeline::share_out() {
  std::map<const Account*, std::size_t> streams_of;
  for (const Runner& runner : runners_) ++streams_of[runner.stream->account];
  for (Runner& runner : runners_) {
    runner.slowdown = static_cast<double>(streams_of.size() * streams_of[runner.stream->account]);
  }
}

}  // namespace vnpu::sim
