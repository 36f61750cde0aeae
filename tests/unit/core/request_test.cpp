#include "core/request/request.hpp"

#include "core/base/text.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

constexpr const char* chips = devices_variable;

std::string refusal_of_request(const Container& container) {
  return refusal_of([&] { return parse_request(container); });
}

TEST(DeviceValues, ReadAsPeopleTypeThem) {
  for (const char* text : {"0,2,3", "3,0,2-3,0", " 0, 2 - 3,\r", "\"0,2-3\"", "'0,2,3,'", "０，2、３",
                           "+0,02,3", "0,,2-3", "Ascend910-0,ascend310P-2,NPU-3", "“0,2-3”"}) {
    EXPECT_THAT(parse_devices({"X", text}).ids, ElementsAre(0, 2, 3)) << text;
  }
  EXPECT_THAT(parse_devices({"X", "132-133"}).ids, ElementsAre(132, 133));
  EXPECT_THAT(parse_devices({"X", "1123"}).ids, ElementsAre(1123));
  for (const char* text : {"", " ", "void", "None", "''"})
    EXPECT_EQ(parse_devices({"X", text}).kind, DeviceSelection::none) << text;
  EXPECT_EQ(parse_devices({"X", "ALL"}).kind, DeviceSelection::all);
  EXPECT_EQ(parse_devices({"X", "auto： 4"}).count, 4);
}

TEST(DeviceValues, AnythingUnclearIsRefused) {
  for (const char* text : {"0 1",
                           "0;1",
                           "-1",
                           "1-",
                           "3-0",
                           "0,100",
                           "all,0",
                           "auto:0",
                           "auto:x",
                           "0x1",
                           "1.0",
                           ",",
                           "65535",
                           "0-1000000000",
                           "99999999999999999999",
                           "Ascend310P-2c-100-0",
                           "gpu-0",
                           "\"0",
                           "1124",
                           "granted:0",
                           "refused:x"}) {
    EXPECT_THAT(refusal_of([&] { return parse_devices({"X", text}); }), HasSubstr("cannot use X=")) << text;
  }
}

TEST(MemoryValues, AreBinaryAndMebibytesByDefault) {
  for (const char* text :
       {"8Gi", "8G", "8gb", "8GiB", "8192", "8192m", " '8 Gi'\r", "8388608k", "8589934592b", "８Ｇ"}) {
    EXPECT_EQ(parse_memory({"X", text}).bytes, 8 * gib) << text;
  }
  EXPECT_EQ(parse_memory({"X", "1.5GiB"}).bytes, 1536 * mib);
  EXPECT_EQ(parse_memory({"X", "50%"}).on_device(43693 * mib), 21846 * mib);
  EXPECT_EQ(parse_memory({"X", "12.5％"}).on_device(64 * gib), 8 * gib);
  for (const char* text :
       {"0", "0Gi", "0%", "-1", "101%", "8Gx", "Gi", "1,5G", "1.2.3", "1e3", "8b", "9999999999999T", "."}) {
    EXPECT_NE(refusal_of([&] { return parse_memory({"X", text}); }), "accepted") << text;
  }
}

TEST(ComputeValues, AreWholePercentages) {
  EXPECT_EQ(parse_compute({"X", "25"}), 25);
  EXPECT_EQ(parse_compute({"X", " 100 %"}), 100);
  for (const char* text : {"0", "0.25", "101", "half", "25G"}) {
    EXPECT_NE(refusal_of([&] { return parse_compute({"X", text}); }), "accepted") << text;
  }
}

TEST(Requests, EveryValueReadsAsPeopleTypeIt) {
  const Request shared = parse_request({.env = {{chips, " 'Ａuto',\r"},
                                                {memory_variable, " '８gI',\r"},
                                                {compute_variable, " '２5',\r"},
                                                {weight_variable, " '５0',\r"},
                                                {priority_variable, " 'ＬOw',\r"},
                                                {pool_variable, " 'Ｄev',\r"},
                                                {options_variable, " 'ＮoDrv',\r"},
                                                {mounts_variable, " 'Ｔeam',\r"},
                                                {"DISABLE_UB_MOUNT", " 'ＴRUE',\r"}}});
  EXPECT_EQ(
      std::tuple(shared.devices.count, shared.memory_on(64 * gib), shared.compute_percent, shared.weight),
      std::tuple(1, 8 * gib, 25, 50));
  EXPECT_EQ(shared.priority, Priority::low);
  EXPECT_EQ(shared.pool, "dev");
  EXPECT_THAT(shared.mount_lists, ElementsAre("team"));
  EXPECT_FALSE(shared.mount_driver || shared.mount_unified_bus);
  EXPECT_EQ(parse_request({.env = {{chips, "0"}, {template_variable, " 'ＶIR02',\r"}}}).slice_template,
            "vir02");
}

TEST(Requests, TheLowestLimitHoldsWhicheverSourceGivesIt) {
  const auto asked = [](const char* variable, const char* annotation) {
    const Request request = parse_request({.env = {{chips, "0"},
                                                   {memory_variable, variable},
                                                   {compute_variable, variable},
                                                   {weight_variable, variable}},
                                           .annotations = {{"vnpu.ascend/memory", annotation},
                                                           {"vnpu.ascend/compute", annotation},
                                                           {"vnpu.ascend/weight", annotation}}});
    return std::tuple(request.memory_on(64 * gib), request.compute_percent, request.weight);
  };
  EXPECT_EQ(asked("20", "30"), std::tuple(20 * mib, 20, 20));
  EXPECT_EQ(asked("30", "20"), std::tuple(20 * mib, 20, 20));
  for (const auto& [own, quota] : {std::pair("20", "30"), std::pair("30", "20")}) {
    EXPECT_EQ(parse_request({.env = {{chips, "0"}, {memory_variable, own}, {quota_variable, quota}}})
                  .memory_on(gib),
              20 * mib);
  }
}

TEST(Requests, WithoutChipsEverythingElseIsIgnored) {
  EXPECT_FALSE(
      parse_request({.env = {{template_variable, "?"}, {memory_variable, "0"}, {options_variable, "?"}}})
          .wants_npu());
  EXPECT_FALSE(parse_request({.env = {{chips, "?"}}, .sandbox = true}).wants_npu());
}

TEST(Requests, VariableAndAnnotationMustAgreeAndTheSmallestLimitHolds) {
  Container container{
      .env = {{chips, "1,0"}, {memory_variable, "8Gi"}, {compute_variable, "20"}},
      .annotations = {
          {"vnpu.ascend/devices", "0-1"}, {"vnpu.ascend/memory", "25%"}, {"vnpu.ascend/compute", "30"}}};
  EXPECT_EQ(parse_request(container).memory_on(64 * gib), 8 * gib);
  EXPECT_EQ(parse_request(container).memory_on(16 * gib), 4 * gib);
  EXPECT_EQ(parse_request(container).compute_percent, 20);
  container.env[chips] = "2";
  EXPECT_THAT(refusal_of_request(container), HasSubstr("the annotation vnpu.ascend/devices says '0-1'"));
  container.env[chips] = "";
  container.annotations["vnpu.ascend/memroy"] = "1Gi";
  EXPECT_THAT(refusal_of_request(container), HasSubstr("'vnpu.ascend/memroy'"));
}

TEST(Requests, InAPodChipsGoToNamedContainersOnly) {
  Container container{.annotations = {{"vnpu.ascend/devices", "0"},
                                      {"vnpu.ascend/devices.main", "1"},
                                      {"vnpu.ascend/memory", "1Gi"},
                                      {"vnpu.ascend/memory.main", "2Gi"}},
                      .pod = Pod{.container = "sidecar"}};
  EXPECT_FALSE(parse_request(container).wants_npu());
  container.pod = Pod{.container = "main"};
  EXPECT_THAT(parse_request(container).devices.ids, ElementsAre(1));
  EXPECT_EQ(parse_request(container).memory_on(64 * gib), 2 * gib);
}

TEST(Requests, InAPodEveryKeyCanAddressOneContainer) {
  const auto asked = [](const std::string& key, const char* bare, const char* own) {
    return parse_request(
        {.env = {{chips, "auto"}},
         .annotations = {{"vnpu.ascend/" + key, bare}, {"vnpu.ascend/" + key + ".web-1", own}},
         .pod = Pod{.container = "web-1"}});
  };
  EXPECT_EQ(asked("template", "vir02", "vir04").slice_template, "vir04");
  EXPECT_EQ(asked("compute", "10", "20").compute_percent, 20);
  EXPECT_EQ(asked("weight", "10", "20").weight, 20);
  EXPECT_EQ(asked("priority", "low", "high").priority, Priority::high);
  EXPECT_EQ(asked("pool", "a", "b").pool, "b");
}

TEST(Requests, AnAnnotationThatCanAddressNoContainerIsRefused) {
  const auto verdict = [](const char* name, const std::optional<Pod>& pod) {
    return refusal_of_request({.env = {{chips, "0"}}, .annotations = {{name, "8Gi"}}, .pod = pod});
  };
  for (const char* name : {"vnpu.ascend/memory.Main", "vnpu.ascend/memory.my_main", "vnpu.ascend/memory.",
                           "vnpu.ascend/memory.web.main"})
    EXPECT_THAT(verdict(name, Pod{.container = "main"}), HasSubstr("no container of a pod can be named"))
        << name;
  EXPECT_EQ(verdict("vnpu.ascend/memory.other", Pod{.container = "main"}), "accepted");
  EXPECT_THAT(verdict("vnpu.ascend/memory.main", std::nullopt), HasSubstr("podman kube play"));
}

TEST(Requests, Combinations) {
  const std::vector<std::pair<StringMap, std::string>> cases{
      {{{chips, "0,0"}, {template_variable, "VIR02"}}, "accepted"},
      {{{chips, "0,1"}, {template_variable, "vir02"}}, "several are named"},
      {{{chips, "all"}, {template_variable, "vir02"}}, "several are named"},
      {{{chips, "auto:2"}, {template_variable, "vir02"}}, "several are named"},
      {{{chips, "0"}, {template_variable, "vir02,vir04"}}, "not one template name"},
      {{{chips, "100"}, {template_variable, "vir02"}}, "is a slice already"},
      {{{chips, "100"}, {template_variable, "vir02"}, {options_variable, "virtual,NODRV"}}, "accepted"},
      {{{chips, "0"}, {options_variable, "VIRTUAL"}}, "ids start at 100"},
      {{{chips, "auto"}, {options_variable, "VIRTUAL"}}, "ids start at 100"},
      {{{chips, "0"}, {options_variable, "NOTVIRTUAL"}}, "is not an option"},
      {{{chips, "100"}, {compute_variable, "25"}}, "compute cap"},
      {{{chips, "0"}, {"ASCEND_ALLOW_LINK", "yes"}}, "neither True nor False"},
      {{{chips, "0"}, {quota_variable, "lots"}}, "NPU_MEM_QUOTA"}};
  for (const auto& [env, expected] : cases)
    EXPECT_THAT(refusal_of_request({.env = env}), HasSubstr(expected));
}

TEST(Requests, OfSeveralWeightsAndPrioritiesTheLowestHolds) {
  const auto asked = [](const char* weight, const char* priority) {
    return parse_request(
        {.env = {{chips, "0"}, {weight_variable, weight}, {priority_variable, priority}},
         .annotations = {{"vnpu.ascend/weight", "200"}, {"vnpu.ascend/priority", "normal"}}});
  };
  EXPECT_EQ(asked("10000", "high").weight, 200);
  EXPECT_EQ(asked("10000", "high").priority, Priority::normal);
  EXPECT_EQ(asked(" '５０'\r", "\"LOW\"").weight, 50);
  EXPECT_EQ(asked(" '５０'\r", "\"LOW\"").priority, Priority::low);
  EXPECT_FALSE(parse_request({.env = {{chips, "0"}, {weight_variable, ""}}}).shares_by_weight());
}

TEST(Requests, TheSourcesOfAPoolMustAgree) {
  Container container{.env = {{chips, "auto"}, {pool_variable, "'Dev' "}},
                      .annotations = {{"vnpu.ascend/pool", "dev"}}};
  EXPECT_EQ(parse_request(container).pool, "dev");
  container.env[pool_variable] = "prod";
  EXPECT_THAT(refusal_of_request(container), HasSubstr("the annotation vnpu.ascend/pool says 'dev'"));
}

TEST(Requests, EveryMistakeIsABadRequest) {
  const std::vector<Container> mistakes{
      {.env = {{chips, "0"}, {weight_variable, "0"}}},
      {.env = {{chips, "0"}, {weight_variable, "10001"}}},
      {.env = {{chips, "0"}, {weight_variable, "1.5"}}},
      {.env = {{chips, "0"}, {priority_variable, "urgent"}}},
      {.env = {{chips, "auto"}, {pool_variable, "a,b"}}},
      {.env = {{chips, "100"}, {weight_variable, "100"}}},
      {.env = {{chips, "0"}, {template_variable, "vir02"}, {priority_variable, "low"}}},
      {.env = {{chips, "0,1"}, {template_variable, "vir02"}}},
      {.env = {{chips, "0"}}, .annotations = {{"vnpu.ascend/wieght", "1"}}},
      {.env = {{chips, "scheduled"}}},
      {.env = {{chips, "scheduled"}}, .annotations = {{"huawei.com/Ascend910", "[{"}}}};
  for (const Container& container : mistakes) {
    try {
      (void)parse_request(container);
      ADD_FAILURE() << "accepted " << testing::PrintToString(container.env);
    } catch (const Error& error) {
      EXPECT_EQ(error.refusal().kind, RefusalKind::bad_request) << error.what();
    }
  }
}

TEST(Requests, AreRefusedPastTheStatedLimits) {
  const auto verdict = [](const char* name, const std::string& value) {
    return refusal_of_request({.env = {{chips, "auto"}, {name, value}}});
  };
  EXPECT_EQ(verdict(mounts_variable, join(std::vector<std::string>(32, "a"))), "accepted");
  EXPECT_THAT(verdict(mounts_variable, join(std::vector<std::string>(33, "a"))),
              HasSubstr("more than 32 lists"));
  EXPECT_EQ(verdict(pool_variable, std::string(63, 'a')), "accepted");
  EXPECT_THAT(verdict(pool_variable, std::string(64, 'a')), HasSubstr("not one pool name"));
  EXPECT_EQ(verdict(memory_variable, std::string(4095, ' ') + "8"), "accepted");
  EXPECT_THAT(verdict(memory_variable, std::string(4096, ' ') + "8"), HasSubstr("longer than 4096 bytes"));
}

TEST(Requests, TwoTemplatesMustAgree) {
  EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}, {template_variable, "vir04"}},
                                  .annotations = {{"vnpu.ascend/template", "vir02"}}}),
              HasSubstr("the annotation vnpu.ascend/template says 'vir02'"));
}

TEST(Requests, ASliceMustConfine) {
  EXPECT_THAT(refusal_of_request({.env = {{chips, "100"}}, .privileged = true}),
              HasSubstr("drop --privileged"));
  EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}, {template_variable, "auto"}},
                                  .mounts = {{"/dev", "/dev", "", {"rbind"}}}}),
              HasSubstr("drop the mount of /dev"));
  EXPECT_THAT(refusal_of_request({.env = {{chips, "100"}}, .allows_every_device = true}),
              HasSubstr("a device cgroup rule lets it open every whole chip"));
}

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

TEST(Spelling, ANearMissIsRefusedWithTheRightName) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> misses{
      {memory_variable, {"ASCEND_VNPU_MEMROY",  "ascend_vnpu_memory",   "Ascend_vNPU_Memory",
                         "ASCEND_VNPU_MEM",     "VNPU_MEMORY",          "VNPU_MEM",
                         "ASCEND_MEMORY",       "ASCEND_NPU_MEMORY",    "ASCNED_VNPU_MEMORY",
                         "ASCEND_VPNU_MEMORY",  "ASCEND_VGPU_MEMORY",   "ASCEND_VNPU_MEMORY_LIMIT",
                         "ASCEND-VNPU-MEMORY",  "ASCENDVNPU_MEMORY",    "ASCEND__VNPU_MEMORY",
                         "VNPU_ASCEND_MEMORY",  "ASCEND_VNPU_MEMORY ",  "\ufeffASCEND_VNPU_MEMORY",
                         "ＡSCEND_VNPU_MEMORY", "ASCEND_VNPU_MEMMORRY", "ASCEND_VNPU"}},
      {memory_variable,
       {"VNPU_MEMROY",
        "VPNU_MEMORY",
        "VNUP_MEM",
        "ASCEND_VNPU_MAX_MEMORY",
        "ASCEND_VNPU_LIMIT_MEM",
        "ASCEND_VNPU_MEMORY_LIMIT_MB",
        "ASCEND_VNPU_MEMLIMIT",
        "ASCEND_VNPU_LIMIT",
        "ASCEND_VNPUMEM",
        "ASCEND_MEMORY_VNPU",
        "NPU_ASCEND_MEMORY",
        "ASCEND_VNPU_HBM",
        "ASCEND_VNPUS_MEM",
        "ASCEND_VNPU_MEMORY_0",
        "ASCEND_VNPU_VRAM_SIZE",
        "\u200bASCEND_VNPU_MEMORY",
        "ASCEND\u2013VNPU\u2013MEMORY",
        "$ASCEND_VNPU_MEMORY",
        "export ASCEND_VNPU_MEMORY",
        "-e ASCEND_VNPU_MEMORY",
        "vnpu.ascend/memory"}},
      {template_variable, {"ASCEND_VNPU_SPEC", "VNPU_SPECS", "ASCEND_VNPU_TEMPLATE", "ASCEND_VNPU_SEPCS"}},
      {compute_variable, {"ASCEND_VNPU_COMPUTER", "ASCEND_COMPUTE", "ASCEND_VNPU_COMP"}},
      {weight_variable, {"ASCEND_VNPU_WIEGHT", "ASCEND_VNPU_WEIGHTS"}},
      {priority_variable, {"ASCEND_VNPU_PRIO", "ASCEND_VNPU_PROIRITY"}},
      {pool_variable, {"ASCEND_VNPU_POOLS", "VNPU_POOL"}},
      {options_variable, {"ASCEND_RUNTIME_OPTION", "ASCEND_RUNTIME_OPTS"}},
      {mounts_variable, {"ASCEND_RUNTIME_MOUNT"}},
      {quota_variable, {"NPU_MEM_QOUTA", "npu_mem_quota", "NUP_MEM_QUOTA"}},
      {chips,
       {"ASCEND_VISIBLE_DEVICE", "ascend_visible_devices", "ASCEND_VISABLE_DEVICES", "ASCEND_VISIBLE_DEVS",
        "ASCEND_DEVICES_VISIBLE", "export ASCEND_VISIBLE_DEVICES"}}};
  for (const auto& [right, names] : misses) {
    for (const char* name : names) {
      EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}, {name, "8Gi"}}}),
                  HasSubstr(fmt::format("write {},", right)))
          << name;
      for (const char* unset : {"", "''\r"})
        EXPECT_EQ(refusal_of_request({.env = {{chips, "0"}, {name, unset}}}), "accepted") << name;
    }
  }
  EXPECT_EQ(refusal_of_request({.env = {{chips, "0"}, {"VNPU_MEMORY", "8Gi"}, {memory_variable, "8Gi"}}}),
            "accepted");
}

TEST(Spelling, AnAnnotationOutsideOurDomainIsANearMissToo) {
  for (const char* name :
       {"vnpu/memory", "ascend/memory", "vnpu.ascend.memory", "vnpu.ascend.com/memory", "vnpu.ascend.io/mem",
        "vnpuascend/memory", "vnpu.ascned/memory", "ASCEND_VNPU_MEMORY"}) {
    const StringMap annotations{{name, "8Gi"}};
    EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}}, .annotations = annotations}),
                testing::AllOf(HasSubstr("cannot use the annotation"), HasSubstr("vnpu.ascend/")))
        << name;
    EXPECT_ANY_THROW((void)parse_request({.annotations = annotations}, {.own_devices = {{3}}})) << name;
  }
  // A pod can fill the variable from an annotation of any name.
  EXPECT_EQ(refusal_of_request(
                {.env = {{chips, "0"}, {memory_variable, "8Gi"}}, .annotations = {{"vnpu/memory", "8Gi"}}}),
            "accepted");
  for (const char* name : {"huawei.com/vnpu-mode", "huawei.com/Ascend910-memory", "hami.io/vnpu-memory",
                           "vnpu.example.com/owner", "ascend.io/pool", "scheduling.volcano.sh/priority"})
    EXPECT_EQ(refusal_of_request({.env = {{chips, "0"}}, .annotations = {{name, "8Gi"}}}), "accepted")
        << name;
}

TEST(Spelling, TheVariablesOfOthersPassAndUnknownOnesOfOursAreLogged) {
  for (const char* name : {"ASCEND_RT_VISIBLE_DEVICES",
                           "NPU_VISIBLE_DEVICES",
                           "CUDA_VISIBLE_DEVICES",
                           "NPU_PRIORITY",
                           "ASCEND_HOME_PATH",
                           "ASCEND_DEVICE_ID",
                           "ASCEND_TOOLKIT_HOME",
                           "ASCEND_TOOL",
                           "ASCEND_COMPUTE_UNIT",
                           "ASCEND_DOCKER_RUNTIME",
                           "NPU_MEMORY_FRACTION",
                           "PYTORCH_NPU_ALLOC_CONF",
                           "ASCEND_OPP_PATH",
                           "ASCEND_DEVICES",
                           "ASCEND_WORK_PATH",
                           "ASCEND_TOTAL_MEMORY_GB",
                           "ASCEND_MAX_OP_CACHE_SIZE",
                           "ASCEND_NPU_NAME",
                           "GPU_MEM_QUOTA",
                           "VGPU_MEMORY",
                           "WEIGHT_ASCEND",
                           "PRIORITY_ASC",
                           "VNPU_DEVICES",
                           "VNPU_SIZE",
                           "VNPU_MEMORY_SERVICE_PORT",
                           "MY_VNPU_MEMORY"}) {
    EXPECT_THAT(parse_request({.env = {{chips, "0"}, {name, "16"}}}).advice, IsEmpty()) << name;
  }
  for (const char* name :
       {"ASCEND_VNPU_FOO", "ASCEND_VNPU_PORT", "ASCEND_VNPU_POOL_SERVICE_HOST", "ASCEND_VNPU_MODE"}) {
    EXPECT_THAT(parse_request({.env = {{chips, "0"}, {name, "1"}}}).advice,
                ElementsAre(testing::Field(&Advice::problem, HasSubstr(name))));
  }
}

TEST(Spelling, WithoutAChipOnlyTheNameOfTheChipsIsChecked) {
  EXPECT_EQ(refusal_of_request(
                {.env = {{"ASCEND_VNPU_MEMROY", "1"}}, .annotations = {{"vnpu.ascend/memroy", "1"}}}),
            "accepted");
  for (const char* name :
       {"ASCEND_VISIBLE_DEVICE", "ASCEND_DEVICES", "ASCEND_VNPU_DEVICES", "vnpu.ascend/devices"})
    EXPECT_THAT(refusal_of_request({.env = {{name, "0"}}}), HasSubstr("write ASCEND_VISIBLE_DEVICES"))
        << name;
  for (const char* name : {"vnpu.ascend/device", "ascend.vnpu/devices", "vnpu.ascend/Devices"})
    EXPECT_THAT(refusal_of_request({.annotations = {{name, "0"}}}), HasSubstr("not one of ours")) << name;
  for (const char* name : {"vnpu/devices", "vnpu.ascend.devices", chips})
    EXPECT_THAT(refusal_of_request({.annotations = {{name, "0"}}}), HasSubstr("write vnpu.ascend/devices"))
        << name;
  EXPECT_THAT(refusal_of_request({.annotations = {{"vnpu.ascend/devices.model", "0"}}}),
              HasSubstr("podman kube play"));
}

TEST(OwnDevices, TakeALimitThatIsAskedWithoutNamingThem) {
  const RequestFacts chip{.own_devices = {{3, "/dev/davinci0"}}};
  const std::vector<Container> limited{
      {.env = {{memory_variable, "8Gi"}}}, {.env = {{chips, "void"}, {compute_variable, "25"}}},
      {.env = {{weight_variable, "50"}}},  {.env = {{priority_variable, "low"}}},
      {.env = {{quota_variable, "8192"}}}, {.annotations = {{"vnpu.ascend/memory", "8Gi"}}}};
  for (const Container& container : limited) {
    EXPECT_THAT(parse_request(container, chip).devices.ids, ElementsAre(3));
    EXPECT_TRUE(parse_request(container, chip).needs_limiter());
    EXPECT_FALSE(parse_request(container).wants_npu());
  }
  EXPECT_FALSE(parse_request({.env = {{memory_variable, ""}}}, chip).wants_npu());
  const RequestFacts two{.own_devices = {{3, "/dev/davinci0"}, {5, "/dev/davinci1"}}};
  EXPECT_THAT(parse_request(limited[0], two).devices.ids, ElementsAre(3, 5));
  EXPECT_THAT(parse_request({.env = {{chips, "1"}, {memory_variable, "8Gi"}}}, two).devices.ids,
              ElementsAre(1));
}

TEST(OwnDevices, AContainerThatHasEveryChipMustNameSomeOrSayNone) {
  const std::vector<std::pair<Container, RequestFacts>> cases{
      {{.privileged = true, .allows_every_device = true}, {.own_devices = {{3, "/dev/davinci3"}}}},
      {{.mounts = {{"/dev", "/dev", "bind"}}, .allows_every_device = true}, {}}};
  for (const auto& each : cases) {
    const auto verdict = [&](const StringMap& env, const StringMap& annotations = {}) {
      Container container = each.first;
      container.env = env;
      container.annotations = annotations;
      return refusal_of([&] { return parse_request(container, each.second); });
    };
    EXPECT_EQ(verdict({}), "accepted");
    EXPECT_THAT(verdict({{memory_variable, "8Gi"}}), HasSubstr("name the chips in"));
    EXPECT_THAT(verdict({{chips, ""}, {memory_variable, "8Gi"}}), HasSubstr("name the chips in"));
    EXPECT_EQ(verdict({{chips, "none"}, {memory_variable, "8Gi"}}), "accepted");
    EXPECT_EQ(verdict({{memory_variable, "8Gi"}}, {{"vnpu.ascend/devices", "none"}}), "accepted");
    EXPECT_EQ(verdict({{chips, "3"}, {memory_variable, "8Gi"}}), "accepted");
  }
}

TEST(OwnDevices, WhatCannotBeAppliedToThemIsRefused) {
  const auto verdict = [](const Container& container, const std::vector<OwnDevice>& own) {
    return refusal_of([&] { return parse_request(container, {.own_devices = own}); });
  };
  const OwnDevice chip{3, "/dev/other"};
  const OwnDevice slice{100, "/dev/davinci0"};
  EXPECT_THAT(verdict({.env = {{template_variable, "vir02"}}}, {chip}),
              HasSubstr("drop the --device or -v of /dev/other"));
  EXPECT_THAT(verdict({.env = {{chips, "100"}}}, {{.id = 1}}), HasSubstr("drop the device cgroup rule"));
  EXPECT_THAT(verdict({.env = {{template_variable, "vir02"}}}, {slice}), HasSubstr("is a slice already"));
  EXPECT_THAT(verdict({.env = {{memory_variable, "1Gi"}}}, {chip, slice}),
              HasSubstr("mix chips with slices"));
  EXPECT_THAT(verdict({.env = {{memory_variable, "1Gi"}}, .privileged = true}, {chip}), HasSubstr("it sees"));
  EXPECT_THAT(verdict({.env = {{"ASCEND_VNPU_MEM", "1Gi"}}}, {chip}), HasSubstr("misspelling"));
  EXPECT_EQ(verdict({.env = {{chips, "100"}}}, {slice}), "accepted");
}

TEST(WhatAnImageCarries, WidensNothing) {
  EXPECT_TRUE(parse_request({.env = {{chips, "0"}, {memory_variable, "2Gi"}, {template_variable, "auto"}}})
                  .needs_limiter());

  const auto is_exempt = [](const char* own, const char* quota, const std::optional<Pod>& pod) {
    return parse_request({.env = {{chips, "0"}, {memory_variable, own}, {quota_variable, quota}}, .pod = pod})
        .memory_by_scheduler;
  };
  EXPECT_FALSE(is_exempt("48Gi", "65536", Pod()));
  EXPECT_FALSE(is_exempt("48Gi", "49151", std::nullopt));
  EXPECT_FALSE(is_exempt("50%", "8192", Pod()));
  EXPECT_TRUE(is_exempt("48Gi", "8192", Pod()));
  EXPECT_TRUE(is_exempt("", "8192", std::nullopt));

  const RequestFacts elastic{.npu_info = "aicore-quota=30\nmemory-quota=2048\nscheduling-policy=2"};
  EXPECT_EQ(parse_request({.env = {{chips, "0"}, {weight_variable, "10000"}}}, elastic).weight, 30);
  EXPECT_THAT(refusal_of([&] {
                return parse_request({.env = {{chips, "0"}, {priority_variable, "high"}}}, elastic);
              }),
              HasSubstr("its scheduler gave it a share"));
}

TEST(WhatAnImageCarries, CannotPutTheDriverBeforeTheLimiter) {
  const auto verdict = [](const char* limit, const char* preload) {
    return refusal_of_request({.env = {{chips, "0"}, {limit, "50"}, {"LD_PRELOAD", preload}}});
  };
  EXPECT_THAT(verdict(memory_variable, "libgomp.so.1:/drv/libascend_hal.so"),
              HasSubstr("take it out of LD_PRELOAD"));
  EXPECT_THAT(verdict(weight_variable, "libruntime.so"), HasSubstr("take it out of LD_PRELOAD"));
  EXPECT_THAT(verdict(compute_variable, "/cann/libacl_rt_impl.so"), HasSubstr("take it out of LD_PRELOAD"));
  EXPECT_EQ(verdict(memory_variable, "libgomp.so.1 libruntime.so"), "accepted");
}

TEST(Requests, AnEmptyOrFalseValueMountsNoEngineSocket) {
  for (const char* value : {"", "false", "False", "0", "no", "OFF", "true", "1"}) {
    EXPECT_EQ(parse_request({.env = {{"MOUNT_BY_RUNTIME_FOR_DP", value}}, .privileged = true}).engine_sockets,
              std::string(value) == "true" || std::string(value) == "1")
        << value;
  }
}

TEST(Requests, OurDevicePluginMarksItsGrantsAndRefusals) {
  const Container granted{.env = {{chips, "granted:0,1"}}};
  EXPECT_THAT(parse_request(granted).devices.ids, ElementsAre(0, 1));
  EXPECT_TRUE(parse_request(granted).granted_by_plugin);
  EXPECT_FALSE(variable_holds_ids(granted));
  EXPECT_THAT(refusal_of_request({.env = {{chips, "granted:all"}}}), HasSubstr("it names no chip"));
  EXPECT_THAT(refusal_of_request({.env = {{chips, "refused:two slices"}}}),
              HasSubstr("cannot serve this container: two slices"));
}

}  // namespace
}  // namespace vnpu
