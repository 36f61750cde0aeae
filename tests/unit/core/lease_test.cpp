#include <map>
#include <random>

#include "core/discover/read_request.hpp"
#include "core/grant/grant.hpp"
#include "core/grant/reclaim.hpp"
#include "tests/unit/core/fake_driver.hpp"

namespace vnpu {
namespace {

constexpr const char* stored_lease_id = "6f4a2b1c0123456789abcdef01234567";

// This file must open in every later release.
TEST(LeaseFormat, Version1OpensWhole) {
  const std::string text = fixture("tests/fixtures/lease-format-1.json");
  const Lease expected{
      .id = stored_lease_id,
      .holder = {{"boot", 4026531836, 4242, 777}, true, "/sys/fs/cgroup/c", 55},
      .devices = {{116, 8 * gib, 25}},
      .slice = OwnedSlice{116, "vir02", PendingCall{{"boot", 1, 2, 3}, 900}, "boot", 11, 12, "why"},
      .privileged = true,
      .automatic = true,
      .scheduled = true,
      .own_pid_namespace = false,
      .container = "demo",
      .runtime_root = "/run/runc",
      .pod = Pod{"default", "web", "uid", "main"},
      .created = 1798175000,
      .environment = {{{"A", "1"}}, {"/front"}, {"/back"}}};
  EXPECT_EQ(decode_lease(text, "fixture"), expected);
  EXPECT_EQ(decode_lease(encode_lease(expected), "again"), expected);
  EXPECT_EQ(new_lease_id("foobar").substr(0, 8), "bf9cf968") << "FNV-1a's published value";
}

class Leases : public testing::Test {
 protected:
  Host new_host() { return {Config(), driver, folder / "state", folder / "dev"}; }

  // The lease's id, or "" if the start is refused. A refused start's process ends.
  std::string start(const StringMap& env) {
    const Container container{.id = "same-id", .env = env};
    const Request request = read_request(container);
    const Lease draft = draft_lease(container, request);
    Host host = new_host();
    try {
      Lease lease = grant(host, request, draft, host.nodes()).lease;
      lease.holder.is_container = true;
      store.write(lease);
      return lease.id;
    } catch (const Error&) {
      end(draft.id);
      return "";
    }
  }

  std::string start_slice(const std::string& chip) {
    return start({{devices_variable, chip}, {template_variable, FakeDriver::shape}});
  }

  void end(const std::string& id) {
    if (auto lease = store.find(id)) {
      ++lease->holder.process.start_time;
      store.write(*lease);
    }
  }

  void collect() {
    Host host = new_host();
    reclaim_all(host, {});
  }

  ScratchFolder folder;
  FakeDriver driver{folder};
  LeaseStore store{folder / "state"};
};

TEST_F(Leases, TheIntentIsOnDiskBeforeTheDriverHearsOfIt) {
  std::vector<Lease> seen;
  driver.before_create = [&](int) { seen = store.list().leases; };
  start_slice("1");
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].slice.value().id, 116);
}

TEST_F(Leases, AnIdTakenByAnotherToolAtTheLastMomentStaysTheirs) {
  driver.before_create = [&](int id) { driver.add(id); };
  end(start_slice("0"));
  EXPECT_THAT(driver.existing, ElementsAre(100, 101));
  collect();
  EXPECT_THAT(driver.existing, ElementsAre(100));
}

TEST_F(Leases, ASliceInUseIsNotDestroyed) {
  end(start_slice("0"));
  driver.in_use = true;
  collect();
  EXPECT_THAT(driver.existing, ElementsAre(100));
  driver.in_use = false;
  collect();
  EXPECT_THAT(driver.existing, IsEmpty());
}

TEST_F(Leases, ASliceThatAFailedDestroyMadeAgainIsStillOurs) {
  end(start_slice("0"));
  driver.undo_next_destroy = true;
  collect();
  EXPECT_THAT(driver.existing, ElementsAre(100));
  collect();
  EXPECT_THAT(driver.existing, IsEmpty());
}

TEST_F(Leases, AttachingAnotherToolsSliceCallsNoDriver) {
  end(start_slice("0"));
  driver.add(101);
  EXPECT_NE(start({{devices_variable, "101"}}), "");
  EXPECT_THAT(driver.existing, ElementsAre(100, 101));
  EXPECT_EQ(start({{devices_variable, "100"}}), "") << "it is ours, and its container has ended";
}

TEST_F(Leases, TemplateAutoKeepsASchedulersQuota) {
  const auto limit_with = [&](const char* variable) {
    const std::string id = start({{devices_variable, "0"}, {template_variable, "auto"}, {variable, "2048"}});
    return store.find(id).value().devices.front().memory_limit;
  };
  EXPECT_EQ(limit_with(quota_variable), 2 * gib);
  EXPECT_EQ(limit_with(memory_variable), 2 * gib);
}

TEST_F(Leases, OnlyASchedulersLimitsMayAddUpToMoreThanTheChip) {
  const auto twice = [&](const Container& container) {
    const Request request = read_request(container);
    return refusal_of([&] {
      Host host = new_host();
      (void)grant(host, request, draft_lease(container, request), host.nodes());
      return grant(host, request, draft_lease(container, request), host.nodes());
    });
  };
  folder.write("quota/npu_info.config", "aicore-quota=60\nmemory-quota=40960\nscheduling-policy=1");
  EXPECT_EQ(
      twice({.env = {{devices_variable, "0"}}, .mounts = {{folder / "quota", "/etc/enpu/vcann-rt", "bind"}}}),
      "accepted");
  EXPECT_THAT(twice({.env = {{devices_variable, "1"}, {compute_variable, "60"}}}), HasSubstr("40% is left"));
  EXPECT_THAT(twice({.env = {{devices_variable, "2"}, {memory_variable, "40Gi"}}}),
              HasSubstr("24 GiB of its 64 GiB is left"));
}

TEST_F(Leases, ASliceThatVanishedDuringItsDestroyIsNotTakenForItsSuccessor) {
  end(start_slice("0"));
  driver.before_destroy = [&](int id) { driver.drop(id); };
  driver.next_fault = FakeDriver::Fault::refuses;
  collect();
  driver.add(100);
  collect();
  EXPECT_THAT(driver.existing, ElementsAre(100));
  EXPECT_THAT(store.list().leases, IsEmpty());
}

TEST_F(Leases, PodsWithoutAUidAreToldApartByName) {
  const auto verdict = [&](const char* pod, const char* name) {
    const Container container{.env = {{devices_variable, "scheduled"}},
                              .annotations = {{"huawei.com/npu", "npu-0"}},
                              .pod = Pod{"default", pod, "", name}};
    const Request request = read_request(container);
    Host host = new_host();
    return refusal_of([&] { return grant(host, request, draft_lease(container, request), host.nodes()); });
  };
  EXPECT_EQ(verdict("one", "a"), "accepted");
  EXPECT_EQ(verdict("two", "b"), "accepted");
  EXPECT_THAT(verdict("one", "b"), HasSubstr("has taken it"));
}

TEST_F(Leases, AnUnansweredCreateKeepsItsIdUntilItLands) {
  driver.calls_linger = true;
  driver.next_fault = FakeDriver::Fault::silent_before;
  EXPECT_EQ(start_slice("0"), "");
  collect();
  start_slice("0");
  EXPECT_THAT(driver.existing, ElementsAre(101));
  driver.add(100);
  collect();
  EXPECT_THAT(driver.existing, ElementsAre(101));
  EXPECT_EQ(store.list().leases.size(), 1);
}

TEST_F(Leases, ADryRunChangesNothing) {
  Host host = new_host();
  host.set_read_only();
  const Container container{.env = {{devices_variable, "auto"}, {template_variable, "auto"}}};
  const Request request = read_request(container);
  EXPECT_THAT(grant(host, request, draft_lease(container, request), host.nodes()).lease.device_ids(),
              ElementsAre(100));
  EXPECT_THAT(driver.existing, IsEmpty());
  EXPECT_FALSE(stat_path(folder / "state"));
}

// Random starts, ends, driver faults, damage and other tools' doings, against a model of who holds what.
class LeaseProperties : public Leases, public testing::WithParamInterface<int> {
 protected:
  struct Holding {
    int chip = 0;
    int slice = 0;
    std::uint64_t limit = 0;
  };

  int below(int bound) { return static_cast<int>(random_() % bound); }

  [[nodiscard]] std::set<int> expected_slices() const {
    std::set<int> ids = foreign_;
    for (const auto& [id, holding] : live_) {
      if (holding.slice != 0) ids.insert(holding.slice);
    }
    return ids;
  }

  [[nodiscard]] int slices_on(int chip) const {
    return static_cast<int>(std::ranges::count(expected_slices(), chip, chip_of));
  }

  [[nodiscard]] std::uint64_t limits_on(int chip) const {
    std::uint64_t sum = 0;
    for (const auto& [id, holding] : live_) sum += holding.chip == chip ? holding.limit : 0;
    return sum;
  }

  void start_a_slice(int chip) {
    const bool room = limits_on(chip) == 0 && slices_on(chip) < FakeDriver::slices_per_chip;
    const bool faulty = below(3) == 0;
    driver.next_fault = faulty ? static_cast<FakeDriver::Fault>(1 + below(3)) : FakeDriver::Fault::none;
    const std::string id = start_slice(std::to_string(chip));
    driver.next_fault = FakeDriver::Fault::none;
    if (!faulty || !room) {
      ASSERT_EQ(!id.empty(), room);
    }
    if (id.empty()) return;
    const int slice = store.find(id).value().devices.at(0).id;
    ASSERT_FALSE(expected_slices().contains(slice)) << "granted twice";
    live_[id] = {.chip = chip, .slice = slice};
  }

  void start_a_limit(int chip) {
    const std::uint64_t limit = (1 + below(40)) * gib;
    const std::string id =
        start({{devices_variable, std::to_string(chip)}, {memory_variable, std::to_string(limit / mib)}});
    ASSERT_EQ(!id.empty(), slices_on(chip) == 0 && limits_on(chip) + limit <= 64 * gib);
    if (!id.empty()) live_[id] = {.chip = chip, .limit = limit};
  }

  void disturb_a_lease() {
    if (live_.empty()) return;
    const auto chosen = std::next(live_.begin(), below(static_cast<int>(live_.size())));
    const int action = below(8);
    if (action == 0) {
      replace_file(store.lease_file(chosen->first), "{\"form", 0600);
    } else if (action == 1 && chosen->second.slice != 0) {
      driver.drop(chosen->second.slice);
      driver.add(chosen->second.slice);
      foreign_.insert(chosen->second.slice);
    }
    if (action == 0) return;
    end(chosen->first);
    live_.erase(chosen);
  }

  void check_after_collecting() {
    collect();
    ASSERT_EQ(driver.existing, expected_slices());
    ASSERT_EQ(store.list().leases.size(), live_.size());
    for (const int id : std::exchange(foreign_, {})) driver.drop(id);
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::map<std::string, Holding> live_;
  std::set<int> foreign_;
};

TEST_P(LeaseProperties, SlicesAreExactlyThoseOfLiveLeasesAndOthers) {
  for (int step = 0; step < 300 && !HasFatalFailure(); ++step) {
    SCOPED_TRACE(step);
    const int action = below(20);
    if (action < 8) {
      start_a_slice(below(FakeDriver::chip_count));
    } else if (action < 11) {
      start_a_limit(below(FakeDriver::chip_count));
    } else if (action < 18) {
      disturb_a_lease();
    } else {
      check_after_collecting();
    }
  }
  check_after_collecting();
}

INSTANTIATE_TEST_SUITE_P(Seeds, LeaseProperties, testing::Range(1, 5));

}  // namespace
}  // namespace vnpu
