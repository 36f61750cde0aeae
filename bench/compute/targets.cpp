#include "bench/compute/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "bench/compute/programs.hpp"
#include "bench/compute/virtual_host.hpp"

namespace vnpu::model {
namespace {

constexpr Nanos warm_up = 500 * millisecond;

struct Job {
  Program program;
  Nanos longest_kernel;  // A graph counts as one.
};

const Job& job(const std::string& name) {
  static const std::map<std::string, Job> jobs{
      {"50us", {busy_with_kernels(50 * microsecond), 50 * microsecond}},
      {"1ms", {busy_with_kernels(millisecond), millisecond}},
      {"5ms", {busy_with_kernels(5 * millisecond), 5 * millisecond}},
      {"20ms", {busy_with_kernels(20 * millisecond), 20 * millisecond}},
      {"graph", {busy_with_graphs(20 * microsecond, 1000), 20 * millisecond}},
      {"decode", {stepping({.kernels = 100, .pause = 50 * microsecond}), 10 * millisecond}},
      {"mixed", {busy_with_mixed_kernels(), 10 * millisecond}}};
  return jobs.at(name);
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}
std::string listed(const std::vector<double>& values) {
  return fmt::format("{:.1f}", fmt::join(values, " "));
}

enum class Ranks { one, in_one_container, in_two_containers, in_eight_containers };

std::vector<double> step_times(Step step, Ranks ranks, int cap, std::size_t count) {
  VirtualHost host;
  std::vector<double> times;
  step.ranks = ranks == Ranks::in_eight_containers ? 8 : 2;
  if (ranks == Ranks::one) step.ranks = 1;
  VirtualContainer* container = nullptr;
  for (; step.rank < step.ranks; ++step.rank) {
    if (container == nullptr || ranks != Ranks::in_one_container)
      container = &host.create({.cap = cap, .chips = static_cast<int>(step.ranks)});
    host.start(*container, stepping(step, step.rank == 0 ? &times : nullptr), static_cast<int>(step.rank));
    step.pause = 500 * microsecond;
    host.pass(3 * millisecond);
  }
  for (int round = 0; times.size() < count && round < 1000; ++round) host.pass(100 * millisecond);
  // A step that never ended counts as the time that was allowed for all.
  times.resize(count, 100'000);
  return times;
}

std::vector<Figure> steady_steps(bool as_graph, Ranks ranks) {
  constexpr std::ptrdiff_t first_few = 8;
  const auto later_steps = [&](int cap) {
    const std::vector<double> times = step_times({.as_graph = as_graph}, ranks, cap, 48);
    return std::vector<double>(times.begin() + first_few, times.end());
  };
  const std::vector<double> alone = later_steps(0);
  std::vector<double> worst;
  for (const int cap : {10, 25, 50, 75, 90}) {
    const double wanted = sum_of(alone) / static_cast<double>(alone.size()) * 100 / cap;
    worst.push_back(0);
    for (const double time : later_steps(cap))
      worst.back() = std::max(worst.back(), 100 * std::abs(time / wanted - 1));
  }
  return {{"worst step, % off", std::ranges::max(worst), 15, true, "caps 10 25 50 75 90: " + listed(worst)}};
}

std::vector<Figure> four_caps(const std::vector<std::string>& jobs) {
  VirtualHost host;
  for (const std::string& name : jobs) host.run({.cap = 25}, job(name).program);
  host.pass(warm_up);
  const std::vector<double> shares = host.shares_over(4 * second);
  return {{"least share, %", std::ranges::min(shares), 22, false, listed(shares)}};
}

using WeightedJobs = std::vector<std::pair<std::string, int>>;

std::vector<Figure> weighted_shares(const WeightedJobs& jobs, bool with_overlap) {
  VirtualHost host;
  if (with_overlap) host.machine().chips.set_overlap_gain(sim::Timelines::published_overlap_gain);
  double weights = 0;
  for (const auto& [name, weight] : jobs) {
    host.run({.weight = weight}, job(name).program);
    weights += weight;
  }
  host.pass(warm_up);
  const std::vector<double> shares = host.shares_over(4 * second);
  double miss = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index)
    miss = std::max(miss, std::abs(shares[index] - 100 * jobs[index].second / weights));
  return {{"largest miss, points", miss, 2, true, listed(shares)},
          {"chip busy, %", sum_of(shares), 97, false}};
}

std::vector<Figure> speed_alone(const std::string& name) {
  const auto share = [&](const Terms& terms, const Terms& idle_neighbour) {
    VirtualHost host;
    host.run(terms, job(name).program);
    host.create(idle_neighbour);
    host.pass(warm_up);
    return host.shares_over(2 * second).front();
  };
  const double bare = share({}, {});
  const Terms low{.weight = 100, .priority = Priority::low};
  const std::vector<double> speeds{100 * share({.weight = 100}, {}) / bare, 100 * share(low, {}) / bare,
                                   100 * share({.weight = 100}, {.weight = 100}) / bare};
  return {{"of bare speed, %", std::ranges::min(speeds), 99, false,
           "weighted, low, beside an idle one: " + listed(speeds)}};
}

std::vector<Figure> tail_latency(Step request, const std::string& batch_job) {
  double batch_share = 0;
  const auto p99 = [&](const Terms& service, const std::optional<Terms>& batch) {
    VirtualHost host;
    std::vector<double> times;
    host.run(service, stepping(request, &times));
    if (batch) host.run(*batch, job(batch_job).program);
    batch_share = host.shares_over(300 * (request.pause + request.kernel * request.kernels)).back();
    std::ranges::sort(times);
    return times.at(times.size() * 99 / 100);
  };
  const double alone = p99({}, std::nullopt);
  const double uncontrolled = p99({}, Terms{});
  const double with_priority =
      p99({.weight = 100, .priority = Priority::high}, Terms{.weight = 100, .priority = Priority::low});
  return {{"P99, times alone", with_priority / alone, 1.10, true,
           fmt::format("{:.2f} without priority; the batch job keeps {:.0f}%", uncontrolled / alone,
                       batch_share)}};
}

enum class Change { start, end, pause, kill };

// Returns the time until the container that gains from the change has had the chip for half a millisecond on
// end. After a neighbour has gone, any later stretch without the chip counts too.
Nanos time_to_settle(Change change, const std::string& staying, const std::string& changing, Nanos phase) {
  constexpr Nanos tick = 500 * microsecond;
  VirtualHost host;
  host.run({.weight = 100}, job(staying).program);
  VirtualContainer& neighbour = host.create({.weight = 100});
  const Nanos ends_at = host.machine().now + 200 * millisecond + phase;
  if (change == Change::end) {
    host.start(neighbour, [&](Process& process) {
      while (process.now() < ends_at) process.launch(job(changing).longest_kernel);
      process.synchronise();
    });
  } else if (change != Change::start) {
    host.start(neighbour, job(changing).program);
  }
  host.pass(ends_at - host.machine().now);
  if (change == Change::start) host.start(neighbour, job(changing).program);
  if (change == Change::pause) host.set_paused(neighbour, true);
  if (change == Change::kill) host.kill(neighbour);
  Nanos unsettled_until = 0;
  for (Nanos time = tick; time <= 100 * millisecond; time += tick) {
    const std::vector<double> shares = host.shares_over(tick);
    if (change == Change::start && shares.back() > 75) return time;
    // A neighbour that ends does so when its last kernel has run.
    if (change == Change::end && shares.back() > 0) unsettled_until = time = 0;
    if (change == Change::start || shares.front() < 75) unsettled_until = time;
  }
  return unsettled_until;
}

std::vector<Figure> settling(const std::string& staying, const std::string& changing) {
  std::vector<double> worst;
  for (const Change change : {Change::start, Change::end, Change::pause, Change::kill}) {
    Nanos longest = 0;
    for (Nanos phase = 0; phase < 40 * millisecond; phase += 3700 * microsecond)
      longest = std::max(longest, time_to_settle(change, staying, changing, phase));
    worst.push_back(static_cast<double>(longest) / millisecond);
  }
  const auto kernel =
      static_cast<double>(std::max(job(staying).longest_kernel, job(changing).longest_kernel));
  return {{"time to settle, ms", std::ranges::max(worst), 10 + kernel / millisecond, true,
           "start, end, pause, kill: " + listed(worst)}};
}

void add_weight_trials(std::vector<Trial>& trials) {
  const std::vector<WeightedJobs> groups{{{"50us", 300}, {"50us", 100}},
                                         {{"50us", 900}, {"20ms", 100}},
                                         {{"50us", 100}, {"20ms", 900}},
                                         {{"graph", 100}, {"20ms", 100}},
                                         {{"1ms", 10000}, {"50us", 1}},
                                         {{"decode", 300}, {"1ms", 100}},
                                         {{"mixed", 100}, {"50us", 100}},
                                         {{"50us", 100}, {"1ms", 200}, {"20ms", 300}, {"graph", 400}},
                                         WeightedJobs(8, {"50us", 100}),
                                         {{"50us", 800},
                                          {"1ms", 700},
                                          {"5ms", 600},
                                          {"20ms", 500},
                                          {"graph", 400},
                                          {"mixed", 300},
                                          {"decode", 200},
                                          {"50us", 100}}};
  for (const WeightedJobs& jobs : groups) {
    std::string work;
    for (const auto& [name, weight] : jobs)
      work += fmt::format("{}{}:{}", work.empty() ? "" : " ", name, weight);
    trials.push_back({"weights", work, [=] { return weighted_shares(jobs, false); }});
  }
  trials.push_back({"weights", "50us:300 1ms:100 with overlap", [] {
                      return weighted_shares({{"50us", 300}, {"1ms", 100}}, true);
                    }});
}

}  // namespace

std::vector<Trial> all_trials() {
  std::vector<Trial> trials{
      {"steps", "graph", [] { return steady_steps(true, Ranks::one); }},
      {"steps", "kernels", [] { return steady_steps(false, Ranks::one); }},
      {"steps", "two ranks, graph", [] { return steady_steps(true, Ranks::in_one_container); }},
      {"steps", "two ranks, kernels", [] { return steady_steps(false, Ranks::in_one_container); }},
      {"steps", "two containers, graph", [] { return steady_steps(true, Ranks::in_two_containers); }},
      {"steps", "two containers, kernels", [] { return steady_steps(false, Ranks::in_two_containers); }},
      {"steps", "eight containers, graph", [] { return steady_steps(true, Ranks::in_eight_containers); }}};
  using Names = std::vector<std::string>;
  for (const Names& jobs : {Names(4, "50us"), Names(4, "20ms"), Names{"50us", "1ms", "20ms", "graph"},
                            Names{"mixed", "decode", "5ms", "50us"}}) {
    trials.push_back({"caps", fmt::format("{}", fmt::join(jobs, " ")), [=] { return four_caps(jobs); }});
  }
  add_weight_trials(trials);
  for (const std::string name : {"50us", "20ms", "graph", "decode", "mixed"})
    trials.push_back({"alone", name, [=] { return speed_alone(name); }});
  for (const auto& [work, request] : std::map<std::string, Step>{
           {"5 ms of kernels", {.kernels = 50, .as_graph = false, .pause = 10 * millisecond}},
           {"2 ms of kernels", {.kernels = 20, .as_graph = false, .pause = 5 * millisecond}},
           {"20 ms graph", {.pause = 10 * millisecond}},
           {"10 ms graph without pause", {.kernels = 100, .pause = 100 * microsecond}}}) {
    trials.push_back(
        {"priority", work + " beside 50us", [step = request] { return tail_latency(step, "50us"); }});
  }
  for (const Names& jobs : {Names{"50us", "50us"}, Names{"1ms", "20ms"}, Names{"graph", "50us"}})
    trials.push_back(
        {"settling", jobs[1] + " beside " + jobs[0], [=] { return settling(jobs[0], jobs[1]); }});
  return trials;
}

}  // namespace vnpu::model
