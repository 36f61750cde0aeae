#include "tests/unit/core/request_support.hpp"

namespace vnpu {
namespace {

Request scheduled_by(const StringMap& annotations) {
  return parse_request({.env = {{chips, "scheduled"}}, .annotations = annotations});
}

TEST(Scheduled, Koordinator) {
  constexpr const char* key = "scheduling.koordinator.sh/device-allocated";
  const Request slice =
      scheduled_by({{key, R"({"gpu":[{"minor":1,"resources":{"koordinator.sh/gpu-memory":"32Gi"},
      "extension":{"gpuSharedResourceTemplate":"vir10_3c_32g"}}]})"},
                    {"huawei.com/npu-core", "1-vir10_3c_32g"}});
  EXPECT_THAT(slice.devices.ids, ElementsAre(1));
  EXPECT_EQ(slice.slice_template, "vir10_3c_32g");
  EXPECT_THAT(slice.memory, IsEmpty());
  EXPECT_EQ(scheduled_by({{key, R"({"gpu":[{"minor":0,"resources":{"koordinator.sh/gpu-memory":"8G"}}]})"}})
                .memory_on(64 * gib),
            8'000'000'000);
  EXPECT_THAT(scheduled_by({{key, R"({"gpu":[{"minor":0,"resources":{"koordinator.sh/gpu-memory":"64Gi",
      "koordinator.sh/gpu-memory-ratio":"100"}}]})"}})
                  .memory,
              IsEmpty());
}

TEST(Scheduled, Volcano) {
  EXPECT_EQ(scheduled_by({{"huawei.com/npu-core", "2-vir04_3c"}}).slice_template, "vir04_3c");
  EXPECT_THAT(scheduled_by({{"huawei.com/npu", "npu-0,npu-1"}}).devices.ids, ElementsAre(0, 1));
  const Request soft = scheduled_by({{"huawei.com/Ascend910", "Ascend910-3"},
                                     {"huawei.com/AscendReal", "Ascend910-3"},
                                     {"huawei.com/scheduler.softShareDev.hbmQuota", "2048"},
                                     {"huawei.com/scheduler.softShareDev.aicoreQuota", "50"},
                                     {"huawei.com/scheduler.softShareDev.policy", "fixed-share"}});
  EXPECT_EQ(soft.memory_on(64 * gib), 2 * gib);
  EXPECT_EQ(soft.compute_percent, 50);
  EXPECT_TRUE(soft.memory_by_scheduler);
}

TEST(Scheduled, HamiIsRefusedWhereItCannotBeTiedToOneContainer) {
  StringMap annotations{{"huawei.com/Ascend310P",
                         R"([{"UUID":"A","memory":4096},{"UUID":"B","memory":4096},{"temp":"vir01"}])"}};
  EXPECT_THAT(refusal_of([&] { return scheduled_by(annotations); }),
              HasSubstr("cannot be tied to one container"));
  annotations["hami.io/Ascend310P-devices-allocated"] = "A,Ascend310P,4096,0:;B,Ascend310P,4096,0:;";
  EXPECT_THAT(refusal_of([&] { return scheduled_by(annotations); }), HasSubstr("it covers 2 containers"));
  annotations["hami.io/Ascend310P-devices-allocated"] = ";A,Ascend310P,4096,0:B,Ascend310P,4096,0:;,,0,0:;";
  EXPECT_THAT(scheduled_by(annotations).die_ids, ElementsAre("A", "B"));
  EXPECT_THAT(scheduled_by(annotations).memory, IsEmpty());
  annotations["huawei.com/vnpu-mode"] = "hami-core";
  EXPECT_EQ(scheduled_by(annotations).memory_on(64 * gib), 4 * gib);
  EXPECT_THAT(refusal_of([&] { return scheduled_by({}); }), HasSubstr("no annotation"));
}

TEST(Scheduled, MindClustersPoliciesBecomeACapAWeightAndNothing) {
  const std::vector<std::tuple<const char*, const char*, int, int>> policies{
      {"fixed-share", "1", 30, 0}, {"elastic", "2", 0, 30}, {"best-effort", "3", 0, 0}};
  for (const auto& [name, number, cap, weight] : policies) {
    const Request by_file = parse_request(
        {.env = {{chips, "0"}}},
        {.npu_info = fmt::format("aicore-quota=30\nmemory-quota=2048\nscheduling-policy={}", number)});
    const Request by_annotation = scheduled_by({{"huawei.com/Ascend910", "Ascend910-3"},
                                                {"huawei.com/scheduler.softShareDev.hbmQuota", "2048"},
                                                {"huawei.com/scheduler.softShareDev.aicoreQuota", "30"},
                                                {"huawei.com/scheduler.softShareDev.policy", name}});
    for (const Request& request : {by_file, by_annotation})
      EXPECT_EQ(std::tuple(request.memory_on(64 * gib), request.compute_percent, request.weight),
                std::tuple(2 * gib, cap, weight))
          << name;
  }
}

TEST(Scheduled, AnUnknownPolicyDropsNoCap) {
  EXPECT_THAT(refusal_of([] {
                return scheduled_by({{"huawei.com/Ascend910", "Ascend910-3"},
                                     {"huawei.com/scheduler.softShareDev.aicoreQuota", "30"},
                                     {"huawei.com/scheduler.softShareDev.policy", "fixed_share"}});
              }),
              HasSubstr("write fixed-share"));
  const auto by_file = [](const std::string& policy) {
    return parse_request(
        {.env = {{chips, "0"}}},
        {.npu_info = "aicore-quota = 30\r\nmemory-quota=\"2048\"\r\nscheduling-policy=" + policy});
  };
  EXPECT_EQ(by_file("'Fixed-Share'\r\n").compute_percent, 30);
  EXPECT_THAT(refusal_of([&] { return by_file("4"); }), HasSubstr("not a scheduling policy"));
}

}  // namespace
}  // namespace vnpu
