#include <random>

#include "core/host/cordons.hpp"
#include "core/host/stored_facts.hpp"
#include "tests/unit/core/fake_host.hpp"

namespace vnpu {
namespace {

// Random hosts with pools, cordons, tenants, leftovers, unanswered calls and other tools' slices.
class RandomHost : public FakeHost, public testing::WithParamInterface<int> {
 protected:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }

  StringMap random_request() {
    StringMap env{{devices_variable, one_of({"0", "1", "2", "auto", "auto", "auto"})}};
    const int kind = below(10);
    if (kind < 4) env[template_variable] = one_of({FakeDriver::shape, "auto"});
    if (kind >= 3 && kind < 8) env[memory_variable] = one_of({"8Gi", "12Gi", "25%"});
    if (kind == 7) env[compute_variable] = one_of({"30", "60"});
    if (kind == 6) env[priority_variable] = one_of({"high", "low"});
    if (kind >= 7 && below(3) == 0) env[devices_variable] = one_of({"auto:2", "0,2", "all", "5"});
    if (kind == 5 && below(3) == 0) env[devices_variable] = one_of({"100", "116", "133"});
    return env;
  }

  void disturb() {
    const int chip = below(FakeDriver::chip_count);
    const std::vector<Lease> leases = store.list().leases;
    const int action = below(40);
    if (action < 22 && !leases.empty()) {
      // The ids are random, so the order of the grants is used in their place.
      end(granted_[granted_.size() - 1 - below(std::min(6, static_cast<int>(granted_.size())))]);
    } else if (action == 22) {
      write_cordon(store.folder(), chip, {"test"});
    } else if (action < 27 && stat_path(store.folder() + "/cordons")) {
      remove_cordon(store.folder(), chip);
    } else if (action == 27) {
      driver.unhealthy = below(2) == 0 ? std::set{chip} : std::set<int>();
    } else if (action == 28) {
      publish_reading(host, driver.inventory(), std::chrono::seconds(below(2) * 600));
    } else if (action == 29 && driver.slices(chip).free_aicpu > 0) {
      const int foreign = first_slice_id_of(chip) + 9;
      if (driver.existing.contains(foreign)) {
        driver.drop(foreign);
      } else if (std::ranges::none_of(leases,
                                      [&](const Lease& lease) { return lease.find(chip) != nullptr; })) {
        driver.add(foreign);
      }
    } else if (action == 30 && below(4) == 0) {
      driver.calls_linger = true;
      driver.next_fault = below(2) == 0 ? FakeDriver::Fault::silent_before : FakeDriver::Fault::silent_after;
      start_slice(std::to_string(chip));
      driver.calls_linger = false;
      driver.next_fault = FakeDriver::Fault::none;
    } else if (action == 31) {
      for (const std::string& id : granted_) end(id);
    }
  }

  void note_new_leases() {
    for (const Lease& lease : store.list().leases) {
      if (std::ranges::count(granted_, lease.id) == 0) granted_.push_back(lease.id);
    }
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::vector<std::string> granted_;
};

TEST_P(RandomHost, ExplainSaysWhatAStartThenDoes) {
  host.config = parse_config(one_of({
      "{}",
      R"({"placement": "spread", "allowed_devices": "0,1"})",
      R"({"pools": {"a": {"chips": 0, "mode": "shared", "weight": 50}, "b": {"chips": 1, "mode": "sliced"}}})",
      R"({"pools": {"a": {"chips": "0-1", "mode": "exclusive"}}, "overcommit": 0.5})",
  }));
  driver.unshared = {below(4), below(4)};
  int granted = 0;
  int with_leftovers = 0;
  constexpr int steps = 100;
  for (int step = 0; step < steps; ++step) {
    note_new_leases();
    disturb();
    with_leftovers += read_snapshot(host).tenancy.leftovers.empty() ? 0 : 1;
    const StringMap request = random_request();
    const std::string said = previewed(request);
    ASSERT_EQ(started(request), said) << "step " << step << ": " << testing::PrintToString(request);
    granted += said.find(':') == std::string::npos ? 1 : 0;
  }
  // A run that only refuses, or never meets a leftover, would prove little.
  EXPECT_GT(granted, 5);
  EXPECT_LT(granted, steps - 5);
  EXPECT_GT(with_leftovers, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomHost, testing::Range(1, 13));

}  // namespace
}  // namespace vnpu
