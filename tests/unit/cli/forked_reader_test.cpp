#include "cli/observe/forked_reader.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "core/base/waiting.hpp"

namespace vnpu {
namespace {

// The reads run in other processes, so what they share with the test is in shared memory.
struct Gate {
  std::atomic<int> arrivals;
  std::atomic<bool> open;
};

class ForkedReaderTest : public testing::Test {
 protected:
  ~ForkedReaderTest() override { ::munmap(gate, sizeof *gate); }

  ForkedReader::Read behind_gate(const std::string& key) {
    return {key, [this] {
              ++gate->arrivals;
              while (!gate->open) ::usleep(20'000);
              return "late";
            }};
  }

  static ForkedReader::Read quick(const std::string& key) {
    return {key, [key] { return key; }};
  }

  Gate* gate = static_cast<Gate*>(
      ::mmap(nullptr, sizeof(Gate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  ForkedReader reader{std::chrono::seconds(2)};
};

TEST_F(ForkedReaderTest, AnswersTheReadsBehindManyThatHangAndStartsNoneOfThoseTwice) {
  constexpr int hanging = 20;
  std::vector<ForkedReader::Read> reads{quick("first")};
  for (int index = 0; index < hanging; ++index) reads.push_back(behind_gate(std::to_string(index)));
  reads.push_back(quick("last"));
  std::vector<std::optional<std::string>> expected(reads.size());
  expected.front() = "first";
  expected.back() = "last";

  EXPECT_EQ(reader.run(reads), expected);
  EXPECT_EQ(reader.run(reads), expected);
  EXPECT_EQ(gate->arrivals, hanging);

  gate->open = true;
  EXPECT_TRUE(wait_until(std::chrono::seconds(60),
                         [&] { return std::ranges::count(reader.run(reads), "late") == hanging; }));
}

TEST_F(ForkedReaderTest, AReadThatCrashesCostsNoOtherItsAnswer) {
  const ForkedReader::Read crash{"crash", []() -> std::string { ::_exit(1); }};
  EXPECT_THAT(reader.run({crash, quick("other")}), testing::ElementsAre(std::nullopt, "other"));
}

}  // namespace
}  // namespace vnpu
