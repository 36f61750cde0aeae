#include "tests/unit/sim/host.hpp"

namespace vnpu::sim {
namespace {

TEST(Access, LogicIdsAscendOverTheContainersOwnChips) {
  Host host({});
  const Caller caller = host.container({5, 2});
  EXPECT_EQ(host.get<int>(caller, "drvDeviceGetPhyIdByIndex", {0}), 2);
  EXPECT_EQ(host.get<int>(caller, "dcmi_get_device_logicid_from_phyid", {5}), 1);
  EXPECT_EQ(host.call(caller, "halDeviceOpen", {2}).code, hal::invalid_device);
  EXPECT_EQ(host.call(caller, "dcmi_get_device_health", {3, 0}).code, dcmi::kInvalidParameter);
}

TEST(Access, AClaimIsAllOrNothingAndLastsAsLongAsTheContainer) {
  Host host({});
  const Caller first = host.container({1});
  EXPECT_EQ(host.try_container({0, 1}), hal::resource_occupied);
  EXPECT_TRUE(host.machine.holders(0).empty());
  host.machine.release(*first);
  EXPECT_EQ(host.try_container({1}), hal::resource_occupied);
  host.end(first);
  EXPECT_EQ(host.try_container({1}), hal::ok);
}

TEST(Access, TheTableIsBuiltOnce) {
  Host host({});
  const Caller later = Host::new_caller({0, 1});
  later->container = host.container({1})->container;
  ASSERT_EQ(host.machine.admit(later), hal::ok);
  EXPECT_EQ(later->devices, std::vector{1});
}

TEST(Access, MissingOrForbiddenNodesFailTheOpen) {
  Host host({"--chips", "2"});
  EXPECT_EQ(host.try_container({}), hal::no_device);
  EXPECT_EQ(host.try_container({0, 7}), hal::no_device);
  const Caller caller = Host::new_caller({0});
  caller->nodes.chip_refused = true;
  EXPECT_EQ(host.machine.admit(caller), hal::inner_error);
  caller->nodes = {.manager = true, .count = 1};
  ASSERT_EQ(host.machine.admit(caller), hal::ok);
  EXPECT_EQ(host.call(caller, "halDeviceOpen").code, hal::inner_error);
}

TEST(Access, ShareModeAdmitsUpTo128ContainersAndIsFixedWhileHeld) {
  Host host({"--share", "0"});
  for (int i = 0; i < 128; ++i) ASSERT_EQ(host.try_container({0}), hal::ok);
  EXPECT_EQ(host.try_container({0}), hal::inner_error);
  EXPECT_EQ(host.call(host.admin, "dcmi_set_device_share_enable", {0, 0, 0}).code,
            dcmi::kUnsupportedInContainer);
}

TEST(Access, OnlyRootOnBareMetalSetsShareMode) {
  Host host({});
  EXPECT_EQ(host.call(host.container({1}), "dcmi_set_device_share_enable", {1, 0, 1}).code,
            dcmi::kNotPermitted);
  host.machine.settings.virtual_machine = true;
  EXPECT_EQ(host.call(host.admin, "dcmi_set_device_share_enable", {0, 0, 1}).code, dcmi::kNotPermitted);
  host.machine.settings.virtual_machine = false;
  EXPECT_EQ(host.call(host.admin, "dcmi_set_device_share_enable", {0, 0, 1}).code, dcmi::kOk);
  EXPECT_EQ(host.get<int>(host.admin, "dcmi_get_device_share_enable", {0, 0}), 1);
}

TEST(Access, TheDiesOfAnA3GoTogetherUnlessThePolicySaysOtherwise) {
  Host host({"--model", "910C-24", "--share", "6"});
  EXPECT_TRUE(host.machine.find_chip(7)->shared);
  EXPECT_EQ(host.try_container({1, 2}), hal::inner_error);
  EXPECT_EQ(host.try_container({0, 1}), hal::ok);
  EXPECT_EQ(host.call(host.admin, "dcmi_set_multi_die_policy", {dcmi::kDiesIndependent}).code, dcmi::kOk);
  EXPECT_EQ(host.try_container({2}), hal::ok);
}

TEST(Access, ARebootKeepsOnlyWhatRecoveryIsOnFor) {
  Host host({"--share", "0"});
  host.container({1});
  host.slice(2, "vir05_1c_16g");
  host.machine.reboot();
  EXPECT_FALSE(host.machine.find_chip(0)->shared);
  EXPECT_TRUE(host.machine.holders(1).empty());
  EXPECT_EQ(host.machine.slices().size(), 1U);

  host.machine.settings = {.slice_recovery = false, .share_recovery = true};
  ASSERT_EQ(host.machine.set_shared(0, true), dcmi::kOk);
  host.machine.reboot();
  EXPECT_TRUE(host.machine.find_chip(0)->shared);
  EXPECT_TRUE(host.machine.slices().empty());
}

}  // namespace
}  // namespace vnpu::sim
