// Times commands against each other, and prints each case's median as {"NAME": MICROSECONDS}.
//
//     interleave ROUNDS PLAN
//
// PLAN is JSON: {"NAME": {"before": [ARGV...], "timed": [ARGV...], "after": [ARGV...]}}. Each round runs
// every case once, in a new order, so that a change in the machine's load falls on all of them alike.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace vnpu::bench {
namespace {

// Not counted: they fill the page cache and the product's own caches.
constexpr std::uint64_t warm_up_rounds = 2;

using Command = std::vector<std::string>;

struct Case {
  std::string name;
  std::vector<Command> before;
  std::vector<Command> timed;
  std::vector<Command> after;
  std::vector<double> microseconds;
};

// A container keeps the output of its "create", and would hold up whoever reads our result.
class QuietStreams {
 public:
  QuietStreams() {
    posix_spawn_file_actions_init(&actions_);
    posix_spawn_file_actions_adddup2(&actions_, STDERR_FILENO, STDOUT_FILENO);
  }
  QuietStreams(const QuietStreams&) = delete;
  QuietStreams& operator=(const QuietStreams&) = delete;
  ~QuietStreams() { posix_spawn_file_actions_destroy(&actions_); }

  [[nodiscard]] const posix_spawn_file_actions_t* get() const { return &actions_; }

 private:
  posix_spawn_file_actions_t actions_{};
};

void run_command(Command& command) {
  static const QuietStreams streams;
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  if (const int code =
          posix_spawnp(&child, command.at(0).c_str(), streams.get(), nullptr, argv.data(), environ))
    throw os_error("run", command[0], code);
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw Error("cannot time " + join(command, " "), "it failed", "see its own message");
}

double run_once(Case& work) {
  std::ranges::for_each(work.before, run_command);
  const auto start = std::chrono::steady_clock::now();
  std::ranges::for_each(work.timed, run_command);
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  std::ranges::for_each(work.after, run_command);
  return elapsed.count();
}

std::vector<Case> read_cases(const Json& plan) {
  std::vector<Case> cases;
  for (const auto& [name, steps] : plan.items()) {
    cases.push_back({.name = name,
                     .before = steps.value("before", std::vector<Command>{}),
                     .timed = steps.at("timed"),
                     .after = steps.value("after", std::vector<Command>{})});
  }
  return cases;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Json measure(std::vector<Case> cases, std::uint64_t rounds) {
  std::minstd_rand order(std::random_device{}());
  for (std::uint64_t round = 0; round < warm_up_rounds + rounds; ++round) {
    std::ranges::shuffle(cases, order);
    for (Case& work : cases) {
      const double elapsed = run_once(work);
      if (round >= warm_up_rounds) work.microseconds.push_back(elapsed);
    }
  }
  Json medians = Json::object();
  for (const Case& work : cases) medians[work.name] = median(work.microseconds);
  return medians;
}

}  // namespace
}  // namespace vnpu::bench

int main(int argc, char** argv) {
  using namespace vnpu;
  try {
    const std::uint64_t rounds = argc == 3 ? parse_unsigned(argv[1]).value_or(0) : 0;
    if (rounds == 0) throw Error("cannot run", "the arguments are wrong", "use interleave ROUNDS PLAN");
    std::puts(dump_json(bench::measure(bench::read_cases(parse_json(argv[2], "the plan")), rounds)).c_str());
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "interleave: %s\n", error_line(error).c_str());
    return 1;
  }
}
