#include "core/base/text.hpp"
#include "tests/unit/core/request_support.hpp"

namespace vnpu {
namespace {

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
