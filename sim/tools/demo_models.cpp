// Workloads that call AscendCL in the order of real frameworks.
#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <thread>

#include "sim/cann/kernel.hpp"
#include "sim/protocol.hpp"
#include "sim/tools/demo_steps.hpp"

namespace vnpu::demo {
namespace {

constexpr std::int64_t max_layers = 1000;
constexpr std::int64_t max_repeats = 1'000'000;

// One stream of a step, which is named in any refusal.
class ModelStream {
 public:
  explicit ModelStream(const char* step) : step_(step) { check(cann::aclrtCreateStream(&stream_)); }
  ModelStream(const ModelStream&) = delete;
  ModelStream& operator=(const ModelStream&) = delete;
  ~ModelStream() {
    check(cann::aclrtDestroyStream(stream_));
    if (graph_ != nullptr) check(cann::aclmdlRIDestroy(graph_));
  }

  [[nodiscard]] cann::Stream get() const { return stream_; }
  void check(cann::Status status) const {
    if (status != cann::ok) require(status, step_);
  }

  void launch(std::int64_t kernel_ns, std::int64_t count) const {
    sim::Kernel kernel{kernel_ns};
    for (std::int64_t i = 0; i < count; ++i)
      check(cann::aclrtLaunchKernel(nullptr, 1, &kernel, sizeof kernel, stream_));
  }

  // Returns what starts one step: the given calls themselves, or the replay of a graph of them.
  std::function<void()> prepare(bool as_graph, const std::function<void()>& calls) {
    if (!as_graph) return calls;
    check(cann::aclmdlRICaptureBegin(stream_, 0));
    calls();
    check(cann::aclmdlRICaptureEnd(stream_, &graph_));
    return [this] { check(cann::aclmdlRIExecuteAsync(graph_, stream_)); };
  }

  // The milliseconds from the start of a step until its result is there.
  [[nodiscard]] double time_step(const std::function<void()>& start_step) const {
    const std::int64_t start = sim::monotonic_ns();
    start_step();
    check(cann::aclrtSynchronizeStream(stream_));
    return static_cast<double>(sim::monotonic_ns() - start) / 1e6;
  }

 private:
  const char* step_;
  cann::Stream stream_ = nullptr;
  cann::Model graph_ = nullptr;
};

std::int64_t kernels_in_layer(const SteppedModel& model, std::int64_t layer) {
  return (model.kernels + layer) / model.layers;
}

void pause_for(std::int64_t nanoseconds) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(nanoseconds));
}

void print_step_times(const char* step, const std::vector<double>& times) {
  std::printf("%s: ms for each step:", step);
  for (const double time : times) std::printf(" %.1f", time);
  std::printf("\n");
}

std::vector<double> run_rank(const SteppedModel& model, std::int32_t rank,
                             std::array<cann::Notify, 2>& arrivals, std::barrier<>& both_ranks) {
  require(cann::aclrtSetDevice(rank), "ranks: device " + std::to_string(rank));
  ModelStream stream("ranks");
  stream.check(cann::aclrtCreateNotify(&arrivals.at(rank), 0));
  both_ranks.arrive_and_wait();
  const auto start_step = stream.prepare(model.as_graph, [&] {
    for (std::int64_t layer = 0; layer < model.layers; ++layer) {
      stream.launch(model.kernel_ns, kernels_in_layer(model, layer));
      stream.check(cann::aclrtRecordNotify(arrivals.at(1 - rank), stream.get()));
      stream.check(cann::aclrtWaitAndResetNotify(arrivals.at(rank), stream.get(), 0));
    }
  });
  std::vector<double> times(model.steps);
  for (double& time : times) {
    pause_for(rank * model.pause_ns);
    time = stream.time_step(start_step);
  }
  both_ranks.arrive_and_wait();
  stream.check(cann::aclrtDestroyNotify(arrivals.at(rank)));
  return times;
}

std::int64_t parse_bounded_count(const std::string& word, std::int64_t most) {
  const std::int64_t count = parse_count(word, 1);
  if (count > most) refuse_word(word, ("at most " + std::to_string(most)).c_str());
  return count;
}

void set_model_option(const std::string& step, const std::string& word, SteppedModel& model) {
  const std::string key = word.substr(0, word.find('='));
  const std::string value = word.substr(key.size() + 1);
  const bool serves = step == "latency";
  if (key == "kernel") {
    model.kernel_ns = parse_nanoseconds(value);
  } else if (key == "kernels") {
    model.kernels = parse_bounded_count(value, max_repeats);
  } else if (key == (serves ? "requests" : "steps")) {
    model.steps = parse_bounded_count(value, max_repeats);
  } else if (key == "layers" && !serves) {
    model.layers = parse_bounded_count(value, max_layers);
  } else if (key == (serves ? "pause" : "skew") && step != "decode") {
    model.pause_ns = parse_nanoseconds(value);
  } else if ((word == "mode=graph" || word == "mode=eager") && step != "decode") {
    model.as_graph = value == "graph";
  } else {
    refuse_word(word, ("an option of " + step).c_str());
  }
}

}  // namespace

SteppedModel parse_model(const std::string& step, Words& words) {
  SteppedModel model;
  if (step == "ranks") model.pause_ns = 1'000'000;
  if (step == "latency") model = {.kernels = 50, .steps = 200, .pause_ns = 10'000'000, .as_graph = false};
  while (!words.empty() && words.front().find('=') != std::string::npos)
    set_model_option(step, take_word(words), model);
  return model;
}

// vLLM replays the graph first. Each layer then waits on the device until its attention kernel has been
// updated. torch_npu begins and ends the update on the caller's thread, and launches from its queue's thread.
void run_decode_loop(const SteppedModel& model) {
  struct Layer {
    cann::Event updated = nullptr;
    void* attention = nullptr;
  };
  std::vector<Layer> layers(model.layers);
  std::int32_t device = 0;
  ModelStream stream("decode");
  const ModelStream updates("decode");
  stream.check(cann::aclrtGetDevice(&device));
  for (Layer& layer : layers)
    stream.check(cann::aclrtCreateEventWithFlag(&layer.updated, cann::event_external));
  const auto replay = stream.prepare(true, [&] {
    std::int64_t index = 0;
    for (Layer& layer : layers) {
      stream.check(cann::aclrtStreamWaitEvent(stream.get(), layer.updated));
      stream.check(cann::aclmdlRICaptureTaskGrpBegin(stream.get()));
      stream.launch(model.kernel_ns, kernels_in_layer(model, index++));
      stream.check(cann::aclmdlRICaptureTaskGrpEnd(stream.get(), &layer.attention));
    }
  });
  const auto launch_from_queue_thread = [&] {
    updates.check(cann::aclrtSetDevice(device));
    updates.launch(model.kernel_ns, 1);
  };
  std::vector<double> times(model.steps);
  for (double& time : times) {
    time = stream.time_step([&] {
      replay();
      for (const Layer& layer : layers) {
        updates.check(cann::aclmdlRICaptureTaskUpdateBegin(updates.get(), layer.attention));
        std::thread(launch_from_queue_thread).join();
        updates.check(cann::aclmdlRICaptureTaskUpdateEnd(updates.get()));
        updates.check(cann::aclrtRecordEvent(layer.updated, updates.get()));
      }
    });
  }
  for (const Layer& layer : layers) stream.check(cann::aclrtDestroyEvent(layer.updated));
  print_step_times("decode", times);
}

void run_two_ranks(const SteppedModel& model) {
  std::array<cann::Notify, 2> arrivals{};
  std::barrier both_ranks(2);
  std::vector<double> times;
  std::thread first([&] { times = run_rank(model, 0, arrivals, both_ranks); });
  std::thread second([&] { run_rank(model, 1, arrivals, both_ranks); });
  first.join();
  second.join();
  print_step_times("ranks", times);
}

void serve_requests(const SteppedModel& model) {
  ModelStream stream("latency");
  const auto start_request =
      stream.prepare(model.as_graph, [&] { stream.launch(model.kernel_ns, model.kernels); });
  // The pauses vary, so that requests do not fall into step with a neighbour's loop.
  std::minstd_rand random(1);
  std::uniform_int_distribution<std::int64_t> pauses(model.pause_ns / 2, model.pause_ns * 3 / 2);
  std::vector<double> times(model.steps);
  for (double& time : times) {
    pause_for(pauses(random));
    time = stream.time_step(start_request);
  }
  std::ranges::sort(times);
  const auto percentile = [&](std::size_t percent) { return times[(times.size() * percent + 99) / 100 - 1]; };
  std::printf("latency: %zu requests, P50 %.2f ms, P99 %.2f ms\n", times.size(), percentile(50),
              percentile(99));
}

}  // namespace vnpu::demo
