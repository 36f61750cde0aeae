#include <map>
#include <random>

#include "core/decide/leftovers.hpp"
#include "core/host/lease_summaries.hpp"
#include "core/host/stored_facts.hpp"
#include "core/lease/file_lock.hpp"
#include "tests/unit/core/fake_host.hpp"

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
  EXPECT_EQ(new_lease_id("foobar", std::nullopt).substr(0, 8), "bf9cf968") << "FNV-1a's published value";
}

TEST(LeaseFormat, LaterMembersSurviveStoring) {
  Lease lease = decode_lease(fixture("tests/fixtures/lease-format-1.json"), "fixture");
  lease.holder.cgroup_top_inode = 7;
  lease.holder.released = true;
  lease.devices[0].weight = 300;
  lease.devices[0].priority = Priority::low;
  lease.devices[0].pool = "dev";
  lease.claims_every_chip = true;
  lease.foreign_quota = {gib, 30, "vcann-rt"};
  lease.restart_key = "key";
  lease.name = "web";
  EXPECT_EQ(decode_lease(encode_lease(lease), "again"), lease);
}

TEST(ReclaimRules, EachDoubtAloneSparesASlice) {
  const OwnedSlice ours{.id = 100, .template_name = "vir02"};
  const auto destroys = [&](const Slice& found, bool node_replaced, const std::vector<Lease>& live) {
    return plan_reclaim({.slice = ours, .node_replaced = node_replaced}, {.slices = {found}}, live).destroy;
  };
  const Slice same{.id = 100, .template_name = "vir02"};
  EXPECT_TRUE(destroys(same, false, {}));
  EXPECT_FALSE(destroys({.id = 116, .template_name = "vir02"}, false, {}));
  EXPECT_FALSE(destroys({.id = 100, .template_name = "vir04"}, false, {}));
  EXPECT_FALSE(destroys({.id = 100, .template_name = "vir02", .used = true}, false, {}));
  EXPECT_FALSE(destroys(same, true, {}));
  EXPECT_FALSE(destroys(same, false, {Lease{.devices = {{.id = 100}}}}));
}

TEST(ReclaimRules, ACallMayLandWhileItsProcessLivesAndForFourTimeouts) {
  const Process living = identify_process(::getpid());
  Process ended = living;
  ended.start_time += 100;
  const std::uint64_t now = seconds_since_boot();
  const PendingCall call = PendingCall::starting_now(ended, std::chrono::seconds(1000));
  EXPECT_GE(call.settles_at, now + 4000);
  EXPECT_TRUE(call.may_still_land());
  EXPECT_TRUE(PendingCall{.worker = living}.may_still_land());
  EXPECT_FALSE(PendingCall{.worker = ended}.may_still_land());
}

class Leases : public FakeHost {};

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

TEST_F(Leases, ACreateThatIsRefusedAndThenUnansweredKeepsItsRecord) {
  host.retry_for = std::chrono::seconds(60);
  driver.next_fault = FakeDriver::Fault::refuses;
  driver.before_create = [&](int) {
    driver.before_create = [&](int) { driver.next_fault = FakeDriver::Fault::silent_after; };
  };
  EXPECT_EQ(start_slice("0"), "");
  EXPECT_THAT(driver.existing, ElementsAre(100));
  collect();
  EXPECT_THAT(driver.existing, IsEmpty());
}

TEST_F(Leases, APreviewChangesNothing) {
  EXPECT_THAT(previewed({{devices_variable, "auto"}, {template_variable, "auto"}}), HasSubstr("slice 100"));
  EXPECT_THAT(driver.existing, IsEmpty());
  EXPECT_FALSE(stat_path(folder / "state"));
}

TEST_F(Leases, AChipWithAnUnansweredCreateIsNotGivenWhole) {
  driver.calls_linger = true;
  driver.next_fault = FakeDriver::Fault::silent_before;
  EXPECT_EQ(start_slice("0"), "");
  EXPECT_THAT(started({{devices_variable, "0"}}), HasSubstr("may still take effect"));
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 1");
}

TEST_F(Leases, ASliceWithAnIdOfTheDriversChoiceKeepsItsRecordUntilItIsDestroyed) {
  driver.forced_id = 103;
  driver.before_destroy = [&](int) { driver.next_fault = FakeDriver::Fault::refuses; };
  EXPECT_EQ(start_slice("0"), "");
  EXPECT_THAT(driver.existing, ElementsAre(103));
  collect();
  EXPECT_THAT(driver.existing, IsEmpty());
  EXPECT_THAT(store.list().leases, IsEmpty());
}

TEST_F(Leases, APassingFailureIsRetried) {
  host.retry_for = std::chrono::seconds(60);
  int failures = 3;
  driver.before_listing = [&] {
    if (failures-- > 0) throw DriverError("x", "dcmi_init", dcmi::kInternalError);
  };
  driver.next_fault = FakeDriver::Fault::refuses;
  EXPECT_NE(start_slice("0"), "");
  EXPECT_THAT(driver.existing, ElementsAre(100));
}

TEST_F(Leases, TheDriverIsNeverCalledUnderTheHostWideLock) {
  const auto expect_unlocked = [&](auto...) {
    EXPECT_FALSE(find_lock_holder(folder / "state/locks/leases"));
  };
  driver.before_listing = expect_unlocked;
  driver.before_create = expect_unlocked;
  driver.before_destroy = expect_unlocked;
  end(start_slice("0"));
  EXPECT_EQ(started({{devices_variable, "0"}}), "chip 0");
  const UniqueFd lock = store.lock();
  EXPECT_EQ(find_lock_holder(folder / "state/locks/leases").value_or(LockHolder()).pid, ::getpid());
}

TEST_F(Leases, KnownFactsAreNotAskedFor) {
  const StringMap limited{{devices_variable, "auto"}, {memory_variable, "1Gi"}};
  publish_reading(host, driver.inventory(), std::chrono::seconds(600));
  driver.listings = 0;
  EXPECT_EQ(started(limited), "chip 0 with 1 GiB");
  EXPECT_EQ(started(limited), "chip 0 with 1 GiB");
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 1");
  EXPECT_THAT(started({{devices_variable, "7"}}), HasSubstr("this host has chips 0, 1, 2"));
  withdraw_reading(host);
  EXPECT_EQ(started({{devices_variable, "2"}, {memory_variable, "1Gi"}}), "chip 2 with 1 GiB");
  EXPECT_EQ(driver.listings, 0);
}

TEST_F(Leases, AStaleReadingIsCheckedBeforeItRefuses) {
  driver.unshared = {0};
  publish_reading(host, driver.inventory(), std::chrono::seconds(600));
  driver.unshared = {};
  for (int tenant = 0; tenant < 2; ++tenant)
    EXPECT_EQ(started({{devices_variable, "0"}, {memory_variable, "1Gi"}}), "chip 0 with 1 GiB");
}

TEST_F(Leases, AChipThatDoesNotAnswerIsPassedOverAndRemembered) {
  driver.silent_chips = {0};
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 1");
  driver.silent_chips = {};
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 2");
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 0") << "it is asked again when no other is left";
}

TEST_F(Leases, ADamagedLeaseKeepsItsChipUntilTheNextBoot) {
  const std::string id = start({{devices_variable, "0"}});
  remove_tree(folder / ("state/leases/" + id + ".spare"));
  replace_file(store.lease_file(id), "{", 0600);
  collect();
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 1");
  remove_tree(folder / "state/boot");
  folder.link("state/boot", "an earlier boot");
  EXPECT_EQ(previewed({{devices_variable, "auto"}}), "chip 0");
  EXPECT_EQ(started({{devices_variable, "auto"}}), "chip 0") << "no gc has run since the boot";
  EXPECT_THAT(store.list().damaged, IsEmpty());
}

TEST_F(Leases, OneOfMoreThan256KiBCountsAsDamaged) {
  const std::string id = start({{devices_variable, "0"}});
  remove_tree(folder / ("state/leases/" + id + ".spare"));
  std::string text = encode_lease(store.find(id).value());
  for (const std::size_t beyond : {0, 1}) {
    text.resize((256 << 10) + beyond, ' ');
    replace_file(store.lease_file(id), text, 0600);
    EXPECT_EQ(store.list().damaged.size(), beyond);
  }
}

TEST_F(Leases, ManyLeasesOnOtherChipsAreNotReadAndThoseOnThisOneAre) {
  for (int tenant = 0; tenant < 40; ++tenant) start({{devices_variable, "1"}, {memory_variable, "1Gi"}});
  start({{devices_variable, "0,1"}, {memory_variable, "20Gi"}});
  start({{devices_variable, "0"}, {memory_variable, "40Gi"}});
  EXPECT_EQ(store.list_near({0}).leases.size(), 2);
  for (const char* chip : {"0", "1"})
    EXPECT_THAT(started({{devices_variable, chip}, {memory_variable, "1Gi"}}),
                HasSubstr("819 MiB of its 62259 MiB is left"));
}

TEST_F(Leases, AutoPlacesByTheSummariesOfManyLeasesAndNeverRefusesByThem) {
  host.config.allowed_devices = {{1, 2}};
  const auto with_auto = [](const char* memory) {
    return StringMap{{devices_variable, "auto"}, {memory_variable, memory}};
  };
  std::vector<std::string> ids(40);
  for (std::string& id : ids) id = start({{devices_variable, "2"}, {memory_variable, "1Gi"}});
  EXPECT_EQ(started(with_auto("10Gi")), "chip 2 with 10 GiB");
  EXPECT_EQ(read_lease_summaries(store).size(), ids.size());
  EXPECT_EQ(started(with_auto("50Gi")), "chip 1 with 50 GiB");
  EXPECT_THAT(started(with_auto("20Gi")), HasSubstr("is left beside container same-id"));
  for (int ended = 0; ended < 10; ++ended) end(ids[ended]);
  EXPECT_EQ(started(with_auto("20Gi")), "chip 2 with 20 GiB");
}

TEST_F(Leases, OnlyASharedPoolSwitchesShareModeOn) {
  host.config = parse_config(R"({"pools": {"dev": {"chips": "1", "mode": "shared"}}})");
  driver.unshared = {0, 1, 2};
  for (const char* chip : {"0", "1", "1"})
    EXPECT_NE(start({{devices_variable, chip}, {memory_variable, "1Gi"}}), "");
  EXPECT_THAT(driver.switched, ElementsAre(1));
}

TEST_F(Leases, StartsThatArriveTogetherAfterABootAllShareTheChip) {
  host.config = parse_config(R"({"pools": {"dev": {"chips": "1", "mode": "shared"}}})");
  driver.unshared = {1};
  const StringMap env{{devices_variable, "1"}, {memory_variable, "1Gi"}};
  // The slower start has heard from the driver that share mode is off.
  Snapshot slower = read_snapshot(host);
  answer(host, {.topic = Question::reports, .chips = {1}}, slower);
  EXPECT_NE(start(env), "");
  EXPECT_EQ(refusal_of([&] { return decide_under_lock(host, parse_request({.env = env}), {}, slower); }),
            "accepted");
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
    ASSERT_EQ(!id.empty(), slices_on(chip) == 0 && limits_on(chip) + limit <= 62259 * mib);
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
