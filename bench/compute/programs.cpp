#include "bench/compute/programs.hpp"

namespace vnpu::model {
namespace {

constexpr Nanos work_between_waits = 100 * millisecond;
constexpr std::uint32_t layers_of_a_rank = 4;

// `launch_one` returns the work that it has launched.
Program busy_with(const std::function<Nanos(Process&)>& launch_one) {
  return [=](Process& process) {
    while (true) {
      for (Nanos work = 0; work <= work_between_waits;) work += launch_one(process);
      process.synchronise();
    }
  };
}

sim::Task kernels_task(Nanos kernel, std::uint32_t count) {
  return {.duration_ns = kernel * count, .kernels = count};
}

Graph tasks_of(const Step& step) {
  if (step.ranks == 1) return {kernels_task(step.kernel, step.kernels)};
  Graph tasks;
  for (std::uint32_t layer = 0; layer < layers_of_a_rank; ++layer) {
    tasks.push_back(kernels_task(step.kernel, (step.kernels + layer) / layers_of_a_rank));
    for (const auto kind : {sim::Task::Kind::post, sim::Task::Kind::wait}) {
      for (std::uint32_t peer = 0; peer < step.ranks; ++peer) {
        const std::uint32_t signal =
            kind == sim::Task::Kind::post ? step.rank << 8 | peer : peer << 8 | step.rank;
        if (peer != step.rank) tasks.push_back({.kind = kind, .id = step.job << 16 | signal});
      }
    }
  }
  return tasks;
}

void launch_one_by_one(Process& process, const Graph& tasks) {
  for (const sim::Task& task : tasks) {
    if (task.kind == sim::Task::Kind::post) process.post(task.id);
    if (task.kind == sim::Task::Kind::wait) process.wait_for(task.id);
    for (std::uint32_t index = 0; index < task.kernels; ++index)
      process.launch(task.duration_ns / task.kernels);
  }
}

}  // namespace

Program busy_with_kernels(Nanos kernel) {
  return busy_with([=](Process& process) {
    process.launch(kernel);
    return kernel;
  });
}

Program busy_with_graphs(Nanos kernel, std::uint32_t kernels) {
  return busy_with([graph = Graph{kernels_task(kernel, kernels)}](Process& process) {
    process.replay(graph);
    return graph.front().duration_ns;
  });
}

Program busy_with_mixed_kernels() {
  return busy_with([](Process& process) {
    const auto roll = static_cast<Nanos>(process.random()() % 100);
    const Nanos long_kernel = roll == 0 ? 10 * millisecond : millisecond;
    const Nanos kernel = roll <= 10 ? long_kernel : 2 * roll * microsecond;
    process.launch(kernel);
    return kernel;
  });
}

Program bound_by_host(Nanos kernel, Nanos host_time) {
  return busy_with([=](Process& process) {
    process.work_on_host(host_time);
    process.launch(kernel);
    return kernel;
  });
}

Program stepping(Step step, std::vector<double>* times) {
  return [step, times, tasks = tasks_of(step)](Process& process) {
    // Like a real job, this one runs a collective before it captures any.
    if (step.ranks > 1)
      launch_one_by_one(process,
                        tasks_of({.kernels = 0, .rank = step.rank, .ranks = step.ranks, .job = step.job}));
    while (true) {
      if (step.pause > 0)
        process.work_on_host(step.pause / 2 + static_cast<Nanos>(process.random()()) % step.pause);
      const Nanos start = process.now();
      if (step.as_graph) {
        process.replay(tasks);
      } else {
        launch_one_by_one(process, tasks);
      }
      process.synchronise();
      if (times != nullptr) times->push_back(static_cast<double>(process.now() - start) / millisecond);
    }
  };
}

}  // namespace vnpu::model
