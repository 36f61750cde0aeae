// Runs each fuzz target on its seeds, which include past findings, and on a fixed series of mutations.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace vnpu::fuzz {
namespace {

constexpr const char* seeds_folder = VNPU_SOURCE_DIR "/tests/fuzz/seeds/";
constexpr int mutations = 400;

std::vector<std::string> seeds_of(std::string_view target) {
  const std::string folder = seeds_folder + std::string(target) + "/";
  std::vector<std::string> seeds = list_directory(folder);
  for (std::string& seed : seeds) seed = read_file(folder + seed, 1 << 20).value_or("");
  return seeds;
}

class Mutator {
 public:
  explicit Mutator(std::vector<std::string> seeds) : seeds_(std::move(seeds)) {}

  std::string next() {
    std::string input = pick(seeds_);
    for (std::size_t steps = 1 + below(3); steps > 0; --steps) change(input);
    return input;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& pick(const std::vector<std::string>& items) { return items[below(items.size())]; }

  void change(std::string& input) {
    const std::size_t at = below(input.size() + 1);
    const std::size_t kind = below(4);
    if (kind == 0) input.replace(at, 1, 1, static_cast<char>(below(256)));
    if (kind == 1) input.erase(at, below(16));
    if (kind == 2) {
      const std::string& other = pick(seeds_);
      const std::size_t from = below(other.size() + 1);
      input.insert(at, other, from, below(64));
    }
    // A whole value, so that the text around it still parses.
    if (const std::size_t value = input.find_first_of(":=", at); kind == 3 && value != std::string::npos)
      input.replace(value + 1, input.find_first_of(",}\n", value) - value - 1, pick(odd_values_));
  }

  std::vector<std::string> seeds_;
  std::vector<std::string> odd_values_{"",   "null", "-1",   "1e300",       "18446744073709551616", "[]",
                                       "{}", "[[]]", "true", R"("\u001b")", "0-1000000000",         "\xff"};
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same series in every run.
};

class Parser : public testing::TestWithParam<Target> {};

TEST_P(Parser, KeepsItsPropertiesOnSeedsAndMutations) {
  const std::vector<std::string> seeds = seeds_of(GetParam().name);
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) EXPECT_NO_THROW(GetParam().run(seed)) << printable(seed);
  Mutator mutator(seeds);
  // Each ledger is half a megabyte.
  for (int count = GetParam().name == "ledger" ? mutations / 8 : mutations; count > 0; --count) {
    const std::string input = mutator.next();
    ASSERT_NO_THROW(GetParam().run(input)) << printable(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Parser, testing::ValuesIn(all_targets),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace vnpu::fuzz
