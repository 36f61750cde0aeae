#include "tests/unit/sim/host.hpp"

namespace vnpu::sim {
namespace {

TEST(Slices, AChipTakesTheDocumentedCombinations) {
  struct Case {
    const char* model;
    std::vector<const char*> fitting;
    const char* one_too_many;
  };
  const Case cases[] = {{"310P3", std::vector<const char*>(7, "vir01"), "vir01"},
                        {"310P3", {"vir04"}, "vir04"},
                        {"310P3", {"vir04", "vir04_3c"}, "vir01"},
                        {"310P3", {"vir04_4c_dvpp"}, "vir04_3c"},
                        {"300I-Duo", {"vir04_4c_dvpp", "vir04_3c_ndvpp"}, "vir01"},
                        {"910A", std::vector<const char*>(15, "vir02"), "vir02"},
                        {"910A", {"vir16", "vir08", "vir04", "vir02"}, "vir02"},
                        {"910B2", std::vector<const char*>(6, "vir03_1c_8g"), "vir03_1c_8g"},
                        {"910B3", std::vector<const char*>(4, "vir05_1c_16g"), "vir05_1c_16g"},
                        {"910B4", {"vir10_4c_16g_m", "vir10_3c_16g_nm"}, "vir05_1c_8g"},
                        {"910C-24", {"vir12_3c_32g", "vir12_3c_32g"}, "vir06_1c_16g"}};
  for (const Case& one : cases) {
    Host host({"--model", one.model});
    int next_id = 116;
    for (const char* name : one.fitting)
      EXPECT_EQ(host.slice(1, name), next_id++) << one.model << " " << name;
    EXPECT_EQ(host.slice(1, one.one_too_many), dcmi::kInternalError) << one.model;
  }
}

TEST(Slices, AnExplicitIdMustBeFreeAndInTheChipsRange) {
  Host host({"--model", "310P3"});
  EXPECT_EQ(host.slice(2, "vir01", 139), 139);
  EXPECT_EQ(host.slice(2, "vir01", 139), dcmi::kInternalError);
  EXPECT_EQ(host.slice(2, "vir01", 140), dcmi::kInvalidParameter);
  EXPECT_EQ(host.slice(2, "vir01", 131), dcmi::kInvalidParameter);
  EXPECT_EQ(host.slice(2, "vir05_1c_16g"), dcmi::kInvalidParameter);
  EXPECT_EQ(Host({"--model", "310B"}).slice(0, "vir01"), dcmi::kUnsupported);
}

TEST(Slices, AChipIsUsedWholeOrSlicedButNotBoth) {
  Host host({});
  host.container({0});
  EXPECT_EQ(host.slice(0, "vir05_1c_16g"), dcmi::kResourceOccupied);
  ASSERT_EQ(host.slice(1, "vir05_1c_16g"), 116);
  EXPECT_EQ(host.try_container({1}), hal::resource_occupied);
  EXPECT_EQ(host.try_container({2, 116}), hal::inner_error);
}

TEST(Slices, ASliceServesOneContainerAndCannotBeDestroyedUnderIt) {
  Host host({});
  ASSERT_EQ(host.slice(0, "vir05_1c_16g"), 100);
  const auto used = [&] {
    const Values query{0, 0, dcmi::kMainVdev, dcmi::kSubVdevQuery, sizeof(dcmi::VdevQuery)};
    return host.get<dcmi::VdevQuery>(host.admin, "dcmi_get_device_info", query, payload_of(100))
        .query_info.is_container_used;
  };
  EXPECT_EQ(used(), 0U);
  const Caller tenant = host.container({100});
  EXPECT_EQ(used(), 1U);
  EXPECT_EQ(host.try_container({100}), hal::resource_occupied);
  EXPECT_EQ(host.call(tenant, "dcmi_set_destroy_vdevice", {0, 0, 100}).code, dcmi::kNotPermitted);
  EXPECT_EQ(host.call(host.admin, "dcmi_set_destroy_vdevice", {0, 0, 100}).code, dcmi::kResourceOccupied);
  host.end(tenant);
  EXPECT_EQ(used(), 0U);
  EXPECT_EQ(host.call(host.admin, "dcmi_set_destroy_vdevice", {0, 0, 100}).code, dcmi::kOk);
  EXPECT_EQ(host.try_container({100}), hal::no_device);
}

TEST(Slices, Id65535DestroysEverySliceOfThatChip) {
  Host host({});
  for (const int chip : {0, 0, 1}) host.slice(chip, "vir05_1c_16g");
  EXPECT_EQ(host.machine.destroy_slice(0, 116), dcmi::kInvalidParameter);
  EXPECT_EQ(host.machine.destroy_slice(0, dcmi::kAllVdevs), dcmi::kOk);
  ASSERT_EQ(host.machine.slices().size(), 1U);
  EXPECT_NE(host.machine.find_slice(116), nullptr);
}

TEST(Slices, ASliceHasItsOwnMemoryAndTakesItFromTheChip) {
  Host host({});
  host.slice(0, "vir05_1c_16g");
  const Caller tenant = host.container({100});
  EXPECT_EQ(host.call(tenant, "halMemAlloc", {0, 16384 * mib}).code, hal::ok);
  EXPECT_EQ(host.call(tenant, "halMemAlloc", {0, 4096}).code, hal::out_of_memory);
  EXPECT_STREQ(host.get<dcmi::ChipInfo>(tenant, "dcmi_get_device_chip_info").chip_name, "910B3vir05");
  const Values query{0, 0, dcmi::kMainVdev, dcmi::kSubVdevFree, sizeof(dcmi::SocFreeResource)};
  const auto room = host.get<dcmi::SocFreeResource>(host.admin, "dcmi_get_device_info", query).computing;
  EXPECT_EQ(room.aic, 15);
  EXPECT_EQ(room.memory_size, 49152U);
}

}  // namespace
}  // namespace vnpu::sim
