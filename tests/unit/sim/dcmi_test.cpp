#include "core/base/error.hpp"
#include "sim/daemon/faults.hpp"
#include "tests/unit/sim/host.hpp"

namespace vnpu::sim {
namespace {

TEST(Dcmi, TheTwoVersionsExcludeEachOther) {
  for (const Model& model : models()) {
    Host host({"--model", std::string(model.key)});
    const bool v2 = model.key == "950";
    EXPECT_EQ(host.call(host.admin, "dcmi_init").code, v2 ? dcmi::kUnsupported : dcmi::kOk);
    EXPECT_EQ(host.call(host.admin, "dcmiv2_init").code, v2 ? dcmi::kOk : dcmi::kUnsupported);
  }
}

TEST(Dcmi, NothingWorksBeforeInit) {
  Host host({});
  EXPECT_EQ(answer(host.machine, *host.admin, Request("dcmi_get_card_list")).code, dcmi::kInternalError);
  EXPECT_EQ(answer(host.machine, *host.admin, Request("dcmi_get_device_logic_id")).code, dcmi::kNotReady);
}

TEST(Dcmi, SparseHostsHaveThreeDifferentIdsForAChip) {
  Host host({"--model", "300I-Duo", "--chips", "4", "--sparse"});
  const auto place = host.get<CardAndChip>(host.admin, "dcmi_get_card_id_device_id_from_phyid", {7});
  EXPECT_EQ(place.card, 12);
  EXPECT_EQ(place.chip, 1);
  EXPECT_EQ(host.get<int>(host.admin, "dcmi_get_device_logic_id", {12, 1}), 3);
  EXPECT_EQ(host.get<dcmi::DieId>(host.admin, "dcmi_get_device_die_v2", {12, 1, dcmi::kVdie}).soc_die[4], 7U);
  EXPECT_EQ(host.get<int>(host.admin, "dcmi_get_device_type", {12, 2}), dcmi::kUnitMcu);
  EXPECT_EQ(host.call(host.admin, "dcmi_get_device_logic_id", {12, 2}).code, dcmi::kUnsupported);
  EXPECT_EQ(host.call(host.admin, "dcmi_get_card_id_device_id_from_phyid", {0}).code, dcmi::kNoSuchDevice);
}

TEST(Dcmi, ADuoCardHasDdrAndOnePciAddress) {
  Host host({"--model", "300I-Duo"});
  EXPECT_EQ(host.call(host.admin, "dcmi_get_device_hbm_info").code, dcmi::kUnsupported);
  EXPECT_EQ(host.get<dcmi::MemoryInfo>(host.admin, "dcmi_get_device_memory_info_v3", {0, 1}).memory_size,
            43693U);
  const auto bus = [&](int card, int chip) {
    return host.get<dcmi::PcieInfo>(host.admin, "dcmi_get_device_pcie_info_v2", {card, chip}).bus;
  };
  EXPECT_EQ(bus(0, 0), bus(0, 1));
  EXPECT_NE(bus(0, 0), bus(1, 0));
}

TEST(Dcmi, TopologyFollowsTheFamily) {
  const auto link = [](std::vector<std::string> options, const Values& ends) {
    Host host(std::move(options));
    const Reply reply = host.call(host.admin, "dcmi_get_topo_info_by_device_id", ends);
    return reply.code == dcmi::kOk ? reply.payload.as<int>() : reply.code;
  };
  EXPECT_EQ(link({"--chips", "16"}, {0, 0, 7, 0}), dcmi::kLinkHccs);
  EXPECT_EQ(link({"--chips", "16"}, {0, 0, 8, 0}), dcmi::kLinkSys);
  EXPECT_EQ(link({"--hccs-group", "4"}, {3, 0, 4, 0}), dcmi::kLinkSys);
  EXPECT_EQ(link({"--model", "910C-20"}, {1, 0, 1, 1}), dcmi::kLinkSio);
  EXPECT_EQ(link({"--model", "910C-20"}, {1, 0, 2, 1}), dcmi::kLinkHccsSwitch);
  EXPECT_EQ(link({"--model", "310P3"}, {0, 0, 1, 0}), dcmi::kUnsupported);
}

TEST(Dcmi, AContainerSeesOnlyItsOwnProcessesButAllUsedMemory) {
  Host host({"--share", "all"});
  const Caller one = host.container({0});
  const Caller other = host.container({0});
  other->pid = 77;
  host.call(one, "halMemAlloc", {0, 100 * mib});
  host.call(other, "halMemAlloc", {0, 20 * mib});
  const Reply own = host.call(other, "dcmi_get_device_resource_info");
  ASSERT_EQ(own.payload.size, sizeof(dcmi::ProcMemInfo));
  EXPECT_EQ(own.payload.as<dcmi::ProcMemInfo>().proc_id, 77);
  EXPECT_EQ(own.payload.as<dcmi::ProcMemInfo>().proc_mem_usage, 20 * mib);
  EXPECT_EQ(host.call(host.admin, "dcmi_get_device_resource_info").payload.size,
            2 * sizeof(dcmi::ProcMemInfo));
  EXPECT_EQ(host.get<dcmi::HbmInfo>(other, "dcmi_get_device_hbm_info").memory_usage, 3320U);
  host.end(one);
  EXPECT_EQ(host.get<dcmi::HbmInfo>(other, "dcmi_get_device_hbm_info").memory_usage, 3220U);
}

TEST(Faults, StrikeTheChosenCallsOnly) {
  Fault fault = parse_fault("dcmi_init", "fail=-8020");
  fault.after = 1;
  fault.times = 2;
  Faults faults;
  fault.calls.function = "dcmi_init";
  faults.set(fault);
  EXPECT_FALSE(faults.strike("halMemAlloc", std::nullopt));
  for (const int code : {0, -8020, -8020, 0})
    EXPECT_EQ(faults.strike("dcmi_init", std::nullopt).value_or(Fault{}).code, code);
  for (const char* bad : {"", "fail=", "fail=x", "late=", "late=-1", "late=nan", "slow"}) {
    EXPECT_THROW(std::ignore = parse_fault("dcmi_init", bad), Error) << bad;
  }
}

}  // namespace
}  // namespace vnpu::sim
