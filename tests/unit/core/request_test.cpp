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
  for (const char* text : {"", " ", "void", "None", "''"})
    EXPECT_EQ(parse_devices({"X", text}).kind, DeviceSelection::none) << text;
  EXPECT_EQ(parse_devices({"X", "ALL"}).kind, DeviceSelection::all);
  EXPECT_EQ(parse_devices({"X", "auto： 4"}).count, 4);
}

TEST(DeviceValues, AnythingUnclearIsRefused) {
  for (const char* text :
       {"0 1", "0;1", "-1", "1-", "3-0", "0,100", "all,0", "auto:0", "auto:x", "0x1", "1.0", ",", "65535",
        "0-1000000000", "99999999999999999999", "Ascend310P-2c-100-0", "gpu-0", "\"0"}) {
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

TEST(Spelling, ANearMissIsRefusedWithTheRightName) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> misses{
      {memory_variable, {"ASCEND_VNPU_MEMROY",  "ascend_vnpu_memory",   "Ascend_vNPU_Memory",
                         "ASCEND_VNPU_MEM",     "VNPU_MEMORY",          "VNPU_MEM",
                         "ASCEND_MEMORY",       "ASCEND_NPU_MEMORY",    "ASCNED_VNPU_MEMORY",
                         "ASCEND_VPNU_MEMORY",  "ASCEND_VGPU_MEMORY",   "ASCEND_VNPU_MEMORY_LIMIT",
                         "ASCEND-VNPU-MEMORY",  "ASCENDVNPU_MEMORY",    "ASCEND__VNPU_MEMORY",
                         "VNPU_ASCEND_MEMORY",  "ASCEND_VNPU_MEMORY ",  "\ufeffASCEND_VNPU_MEMORY",
                         "ＡSCEND_VNPU_MEMORY", "ASCEND_VNPU_MEMMORRY", "ASCEND_VNPU"}},
      {template_variable, {"ASCEND_VNPU_SPEC", "VNPU_SPECS", "ASCEND_VNPU_TEMPLATE", "ASCEND_VNPU_SEPCS"}},
      {compute_variable, {"ASCEND_VNPU_COMPUTER", "ASCEND_COMPUTE", "ASCEND_VNPU_COMP"}},
      {weight_variable, {"ASCEND_VNPU_WIEGHT", "ASCEND_VNPU_WEIGHTS"}},
      {priority_variable, {"ASCEND_VNPU_PRIO", "ASCEND_VNPU_PROIRITY"}},
      {pool_variable, {"ASCEND_VNPU_POOLS", "VNPU_POOL"}},
      {options_variable, {"ASCEND_RUNTIME_OPTION"}},
      {quota_variable, {"NPU_MEM_QOUTA", "npu_mem_quota"}},
      {chips, {"ASCEND_VISIBLE_DEVICE", "ascend_visible_devices", "ASCEND_VISABLE_DEVICES"}}};
  for (const auto& [right, names] : misses) {
    for (const char* name : names) {
      EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}, {name, "8Gi"}}}),
                  HasSubstr(fmt::format("write {},", right)))
          << name;
      EXPECT_EQ(refusal_of_request({.env = {{chips, "0"}, {name, ""}}}), "accepted") << name;
    }
  }
  EXPECT_EQ(refusal_of_request({.env = {{chips, "0"}, {"VNPU_MEMORY", "8Gi"}, {memory_variable, "8Gi"}}}),
            "accepted");
}

TEST(Spelling, TheVariablesOfOthersPassAndUnknownOnesOfOursAreLogged) {
  for (const char* name :
       {"ASCEND_RT_VISIBLE_DEVICES", "NPU_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "NPU_PRIORITY",
        "ASCEND_HOME_PATH", "ASCEND_DEVICE_ID", "ASCEND_TOOLKIT_HOME", "ASCEND_TOOL", "ASCEND_COMPUTE_UNIT",
        "ASCEND_DOCKER_RUNTIME", "NPU_MEMORY_FRACTION", "PYTORCH_NPU_ALLOC_CONF", "ASCEND_OPP_PATH",
        "ASCEND_DEVICES", "ASCEND_WORK_PATH"}) {
    EXPECT_THAT(parse_request({.env = {{chips, "0"}, {name, "1"}}}).advice, IsEmpty()) << name;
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
  for (const char* name : {"ASCEND_VISIBLE_DEVICE", "ASCEND_DEVICES"})
    EXPECT_THAT(refusal_of_request({.env = {{name, "0"}}}), HasSubstr("write ASCEND_VISIBLE_DEVICES"))
        << name;
  for (const char* name : {"vnpu.ascend/device", "ascend.vnpu/devices", "vnpu.ascend/Devices"})
    EXPECT_THAT(refusal_of_request({.annotations = {{name, "0"}}}), HasSubstr("not one of ours")) << name;
  EXPECT_THAT(refusal_of_request({.annotations = {{"vnpu.ascend/devices.model", "0"}}}),
              HasSubstr("podman kube play"));
}

TEST(OwnDevices, TakeALimitThatIsAskedWithoutNamingThem) {
  const RequestFacts chip{.own_devices = {{3, "/dev/davinci0"}}};
  const std::vector<Container> limited{{.env = {{memory_variable, "8Gi"}}},
                                       {.env = {{chips, "void"}, {compute_variable, "25"}}},
                                       {.env = {{weight_variable, "50"}}},
                                       {.env = {{quota_variable, "8192"}}},
                                       {.annotations = {{"vnpu.ascend/memory", "8Gi"}}}};
  for (const Container& container : limited) {
    EXPECT_THAT(parse_request(container, chip).devices.ids, ElementsAre(3));
    EXPECT_TRUE(parse_request(container, chip).needs_limiter());
    EXPECT_FALSE(parse_request(container).wants_npu());
  }
  EXPECT_FALSE(parse_request({.env = {{memory_variable, ""}}}, chip).wants_npu());
  EXPECT_FALSE(parse_request({.env = {{chips, "none"}, {memory_variable, "8Gi"}}, .privileged = true}, chip)
                   .wants_npu());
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
  EXPECT_EQ(verdict(memory_variable, "libgomp.so.1 libruntime.so"), "accepted");
}

TEST(Requests, AnEmptyOrFalseValueMountsNoEngineSocket) {
  for (const char* value : {"", "false", "False", "0", "true", "1"}) {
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
