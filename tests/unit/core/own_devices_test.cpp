#include "tests/unit/core/request_support.hpp"

namespace vnpu {
namespace {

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
  EXPECT_THAT(parse_request({.env = {{pool_variable, "dev"}}}, chip).devices.ids, ElementsAre(3));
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

}  // namespace
}  // namespace vnpu
