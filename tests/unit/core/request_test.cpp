#include "core/request/request.hpp"

#include "core/authorize/strict_mode.hpp"
#include "core/discover/read_request.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

constexpr const char* chips = devices_variable;

std::string refusal_of_request(const Container& container) {
  return refusal_of([&] { return read_request(container); });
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
      read_request({.env = {{template_variable, "?"}, {memory_variable, "0"}, {options_variable, "?"}}})
          .wants_npu());
  EXPECT_FALSE(read_request({.env = {{chips, "?"}}, .sandbox = true}).wants_npu());
}

TEST(Requests, VariableAndAnnotationMustAgreeAndTheSmallestLimitHolds) {
  Container container{
      .env = {{chips, "1,0"}, {memory_variable, "8Gi"}, {compute_variable, "20"}},
      .annotations = {
          {"vnpu.ascend/devices", "0-1"}, {"vnpu.ascend/memory", "25%"}, {"vnpu.ascend/compute", "30"}}};
  EXPECT_EQ(read_request(container).memory_on(64 * gib), 8 * gib);
  EXPECT_EQ(read_request(container).memory_on(16 * gib), 4 * gib);
  EXPECT_EQ(read_request(container).compute_percent, 20);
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
  EXPECT_FALSE(read_request(container).wants_npu());
  container.pod = Pod{.container = "main"};
  EXPECT_THAT(read_request(container).devices.ids, ElementsAre(1));
  EXPECT_EQ(read_request(container).memory_on(64 * gib), 2 * gib);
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

TEST(Requests, ASliceMustConfine) {
  EXPECT_THAT(refusal_of_request({.env = {{chips, "100"}}, .privileged = true}),
              HasSubstr("drop --privileged"));
  EXPECT_THAT(refusal_of_request({.env = {{chips, "0"}, {template_variable, "auto"}},
                                  .mounts = {{"/dev", "/dev", "", {"rbind"}}}}),
              HasSubstr("drop the mount of /dev"));
}

Request scheduled_by(const StringMap& annotations) {
  return read_request({.env = {{chips, "scheduled"}}, .annotations = annotations});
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

// The checkpoint was written by kubelet 1.34.
std::string verdict_of_kubelet(const std::string& uid_start, const std::string& name,
                               const Container& container) {
  const std::string checkpoint = fixture("tests/fixtures/kubelet_internal_checkpoint");
  const PluginGrant grant =
      find_plugin_grant(checkpoint, checkpoint.substr(checkpoint.find(uid_start), 36), name);
  return refusal_of([&] { check_within_grant(read_request(container), container, grant); });
}

TEST(StrictMode, APodGetsNoMoreThanItsDevicePluginGranted) {
  const auto verdict = [](const char* name, const StringMap& env) {
    return verdict_of_kubelet("98bbde46", name, {.env = env});
  };
  EXPECT_EQ(verdict("model", {{chips, "Ascend910-3,Ascend910-2"}}), "accepted");
  EXPECT_EQ(verdict("model", {{chips, "2"}, {memory_variable, "1Gi"}}), "accepted");
  EXPECT_THAT(verdict("model", {{chips, "2-4"}}), HasSubstr("it asks for 2, 3, 4, but was granted 2, 3"));
  EXPECT_THAT(verdict("model", {{chips, "all"}}), HasSubstr("was granted 2, 3"));
  EXPECT_THAT(verdict("sidecar", {{chips, "2"}}), HasSubstr("no device plugin granted"));
  EXPECT_EQ(verdict("slice", {{chips, "1"}, {template_variable, "vir05_1c_16g"}}), "accepted");
  EXPECT_THAT(verdict("slice", {{chips, "1"}, {template_variable, "vir10_3c_32g"}}),
              HasSubstr("granted the template vir05_1c_16g"));
  EXPECT_THAT(verdict("slice", {{chips, "1"}}), HasSubstr("not the whole chip"));
}

// A scheduler's limiter, and a preload file with this text.
std::vector<Mount> limiter_mounts(const ScratchFolder& folder, const std::string& library,
                                  const std::string& preload) {
  folder.write("limiter/" + base_name(library), "");
  folder.write("preload", preload);
  return {{folder / "preload", "/etc/ld.so.preload", "bind"},
          {folder / "limiter", parent_path(library), "bind"}};
}

constexpr const char* hami_limiter = "/hami-vnpu-core/libvnpu.so";

TEST(SoftQuota, IsLeftToItsOwnLimiterOnlyIfThatWillLoad) {
  const ScratchFolder folder;
  const auto limit_with = [](const std::vector<Mount>& mounts) {
    return read_request({.env = {{chips, "0"}, {quota_variable, "2048"}}, .mounts = mounts})
        .memory_on(64 * gib);
  };
  for (const char* text : {"/usr/lib/libjemalloc.so\n", "#/hami-vnpu-core/libvnpu.so", "/usr/lib/libvnpu.so"})
    EXPECT_EQ(limit_with(limiter_mounts(folder, hami_limiter, text)), 2 * gib) << text;
  EXPECT_EQ(limit_with(limiter_mounts(folder, hami_limiter, "a.so:/hami-vnpu-core/libvnpu.so # b\n")), 0);
  const std::vector<Mount> loaded = limiter_mounts(folder, hami_limiter, hami_limiter);
  EXPECT_EQ(limit_with(loaded), 0);
  remove_tree(folder / "limiter/libvnpu.so");
  EXPECT_EQ(limit_with(loaded), 2 * gib);
  make_directories(folder / "limiter/libvnpu.so", 0755);
  EXPECT_EQ(limit_with(loaded), 2 * gib);
}

TEST(Slices, AreRefusedBesideTheNodeOfAWholeChip) {
  const auto verdict = [](const char* path) {
    return refusal_of([&] {
      return read_request({.env = {{chips, "0"}, {template_variable, "vir02"}}, .device_paths = {path}});
    });
  };
  EXPECT_THAT(verdict("/dev/davinci0"), HasSubstr("drop the --device or -v of /dev/davinci0"));
  EXPECT_THAT(refusal_of([] {
                return read_request(
                    {.env = {{chips, "100"}}, .mounts = {{"/dev/davinci1", "/dev/davinci1", "bind"}}});
              }),
              HasSubstr("the whole chip 1"));
  for (const char* path : {"/dev/davinci_manager", "/dev/davinci100", "/dev/vdavinci100"})
    EXPECT_EQ(verdict(path), "accepted") << path;
}

TEST(StrictMode, AQuotaCannotBecomeASlice) {
  EXPECT_THAT(
      verdict_of_kubelet("f7a9f220", "model",
                         {.env = {{chips, "0"}, {quota_variable, "8192"}, {template_variable, "auto"}}}),
      HasSubstr("a share of a chip, not a slice"));
}

TEST(StrictMode, APodCannotReplaceTheFileThatHoldsItsQuota) {
  const ScratchFolder folder;
  folder.write("granted/npu_info.config", "aicore-quota=50\nmemory-quota=2048\nscheduling-policy=1");
  const Mount granted{folder / "granted", "/etc/enpu/vcann-rt", "bind"};
  const char* limiter = "/opt/enpu/vcann-rt/lib/libvruntime.so";
  for (const std::vector<Mount>& mounts : {limiter_mounts(folder, limiter, limiter), std::vector<Mount>()}) {
    const auto verdict = [&](const char* own) {
      Container container{.env = {{chips, "0"}}, .mounts = mounts};
      container.mounts.push_back(granted);
      if (own != nullptr) {
        folder.write("own", own);
        container.mounts.push_back({folder / "own", "/etc/enpu/vcann-rt/npu_info.config", "bind"});
      }
      return refusal_of([&] {
        check_within_grant(read_request(container), container, {.env = container.env, .mounts = {granted}});
      });
    };
    EXPECT_EQ(verdict(nullptr), "accepted");
    EXPECT_THAT(verdict("aicore-quota=50\nmemory-quota=4096\nscheduling-policy=1"),
                HasSubstr("memory quota"));
    EXPECT_THAT(verdict("aicore-quota=50\nmemory-quota=2048\nscheduling-policy=3"), HasSubstr("granted 50%"));
  }
}

TEST(StrictMode, ReadsTheMountsOfAGrant) {
  // Field 2 of the answer: container path "/a/", host path "/b".
  const PluginGrant grant = find_plugin_grant(
      R"({"Data": {"PodDeviceEntries": [{"PodUID": "u", "ContainerName": "c", "AllocResp": "EgkKAy9hLxICL2I="}]}})",
      "u", "c");
  EXPECT_THAT(grant.mounts, ElementsAre(Mount{"/b", "/a", "bind"}));
}

TEST(StrictMode, AQuotaCanBeLoweredAndNotRaised) {
  const ScratchFolder folder;
  const std::vector<Mount> hami = limiter_mounts(folder, hami_limiter, hami_limiter);
  for (const std::vector<Mount>& mounts : {hami, std::vector<Mount>()}) {
    const auto verdict = [&](const char* quota) {
      return verdict_of_kubelet("f7a9f220", "model",
                                {.env = {{chips, "0"}, {quota_variable, quota}}, .mounts = mounts});
    };
    EXPECT_EQ(verdict("8192"), "accepted");
    EXPECT_EQ(verdict("4096"), "accepted");
    for (const char* raised : {"8193", "", "0"}) EXPECT_NE(verdict(raised), "accepted") << raised;
  }
}

}  // namespace
}  // namespace vnpu
