#include "tests/unit/core/request_support.hpp"

namespace vnpu {
namespace {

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
      {memory_variable,
       {"ASCEND_MAX_MEMORY", "ASCEND_MEMORY_MAX", "ASCEND_MEM_LIMIT_GB", "ASCEND_RT_VNPU_MEMORY",
        "ASCEND_VNPU_MEMSIZE", "ASCEND_VNPU_MAXMEM", "ASCEND_VNPU_MEMORY_LIMT", "ASCEND_VNPU_MEMORY_MAXIMUM",
        "ASCEND_VNPU_DEVICE_MEMORY", "ASCEND_VNPU_HBM_MEMORY", "ASCEND_VNPU_MEMORY_LIMITS"}},
      {template_variable, {"ASCEND_VNPU_SPEC", "VNPU_SPECS", "ASCEND_VNPU_TEMPLATE", "ASCEND_VNPU_SEPCS"}},
      {compute_variable,
       {"ASCEND_VNPU_COMPUTER", "ASCEND_COMPUTE", "ASCEND_VNPU_COMP", "ASCEND_VNPU_COMPUTE_PCT"}},
      {weight_variable, {"ASCEND_VNPU_WIEGHT", "ASCEND_VNPU_WEIGHTS"}},
      {priority_variable, {"ASCEND_VNPU_PRIO", "ASCEND_VNPU_PROIRITY", "ASCEND_VNPU_PRIORITY_CLASS"}},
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

}  // namespace
}  // namespace vnpu
