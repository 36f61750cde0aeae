#include "core/authorize/strict_mode.hpp"

#include "core/discover/read_request.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

// The checkpoint was written by kubelet 1.34.
std::string verdict_of_kubelet(const std::string& uid_start, const std::string& name,
                               const Container& container) {
  const std::string checkpoint = fixture("tests/fixtures/kubelet_internal_checkpoint");
  const PluginGrant grant =
      find_plugin_grant(checkpoint, checkpoint.substr(checkpoint.find(uid_start), 36), name);
  return refusal_of([&] { return authorize_by_grant(container, find_request_facts(container), grant); });
}

TEST(StrictMode, APodGetsNoMoreThanItsDevicePluginGranted) {
  const auto verdict = [](const char* name, const StringMap& env) {
    return verdict_of_kubelet("98bbde46", name, {.env = env});
  };
  EXPECT_EQ(verdict("model", {{devices_variable, "Ascend910-3,Ascend910-2"}}), "accepted");
  EXPECT_EQ(verdict("model", {{devices_variable, "2"}, {memory_variable, "1Gi"}}), "accepted");
  EXPECT_THAT(verdict("model", {{devices_variable, "2-4"}}),
              HasSubstr("it asks for 2, 3, 4, but was granted 2, 3"));
  EXPECT_THAT(verdict("model", {{devices_variable, "all"}}), HasSubstr("was granted 2, 3"));
  EXPECT_THAT(verdict("sidecar", {{devices_variable, "2"}}), HasSubstr("no device plugin granted"));
  EXPECT_EQ(verdict("slice", {{devices_variable, "1"}, {template_variable, "vir05_1c_16g"}}), "accepted");
  EXPECT_THAT(verdict("slice", {{devices_variable, "1"}, {template_variable, "vir10_3c_32g"}}),
              HasSubstr("granted the template vir05_1c_16g"));
  EXPECT_THAT(verdict("slice", {{devices_variable, "1"}}), HasSubstr("not the whole chip"));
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
    return read_request({.env = {{devices_variable, "0"}, {quota_variable, "2048"}}, .mounts = mounts})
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

TEST(StrictMode, AQuotaCannotBecomeASlice) {
  EXPECT_THAT(verdict_of_kubelet(
                  "f7a9f220", "model",
                  {.env = {{devices_variable, "0"}, {quota_variable, "8192"}, {template_variable, "auto"}}}),
              HasSubstr("a share of a chip, not a slice"));
}

TEST(StrictMode, ReadsTheMountsOfAGrant) {
  // Field 2 of the answer: container path "/a/", host path "/b".
  const PluginGrant grant = find_plugin_grant(
      R"({"Data": {"PodDeviceEntries": [{"PodUID": "u", "ContainerName": "c", "AllocResp": "EgkKAy9hLxICL2I="}]}})",
      "u", "c");
  EXPECT_THAT(grant.mounts, ElementsAre(Mount{"/b", "/a", "bind"}));
}

Request authorized(const Container& container, const PluginGrant& grant,
                   const std::vector<OwnDevice>& own = {}) {
  RequestFacts facts = find_request_facts(container);
  facts.own_devices = own;
  return authorize_by_grant(container, facts, grant);
}

std::string strict_verdict(const Container& container, const PluginGrant& grant,
                           const std::vector<OwnDevice>& own = {}) {
  try {
    (void)authorized(container, grant, own);
    return "accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.refusal().kind, RefusalKind::not_allowed) << error.what();
    return error.what();
  }
}

TEST(StrictMode, AQuotaCanBeLoweredAndNotRaised) {
  const ScratchFolder folder;
  for (const std::vector<Mount>& mounts :
       {limiter_mounts(folder, hami_limiter, hami_limiter), std::vector<Mount>()}) {
    const auto verdict = [&](const char* quota) {
      return strict_verdict({.env = {{devices_variable, "0"}, {quota_variable, quota}}, .mounts = mounts},
                            {.env = {{devices_variable, "0"}, {quota_variable, "8192"}}, .mounts = mounts});
    };
    EXPECT_EQ(verdict("8192"), "accepted");
    EXPECT_EQ(verdict("4096"), "accepted");
    for (const char* raised : {"8193", ""})
      EXPECT_THAT(verdict(raised), HasSubstr("memory quota is above")) << raised;
  }
}

TEST(StrictMode, OnlyALimiterThatThePluginMountedTakesAQuotaFromOurs) {
  const ScratchFolder plugins;
  const ScratchFolder pods;
  const StringMap env{{devices_variable, "0"}, {quota_variable, "8192"}};
  const std::vector<Mount> granted = limiter_mounts(plugins, hami_limiter, hami_limiter);
  const std::vector<Mount> own = limiter_mounts(pods, hami_limiter, hami_limiter);
  const Request left_to_hami = authorized({.env = env, .mounts = granted}, {.env = env, .mounts = granted});
  EXPECT_FALSE(left_to_hami.needs_limiter());
  EXPECT_EQ(left_to_hami.foreign_quota, (ForeignQuota{8 * gib, 0, "hami-vnpu-core"}));

  const Request never_granted = authorized({.env = env, .mounts = own}, {.env = env});
  EXPECT_EQ(never_granted.memory_on(64 * gib), 8 * gib);
  EXPECT_FALSE(never_granted.foreign_quota);
  for (const Mount& on_top : {own[0], own[1], Mount{pods / "limiter/libvnpu.so", hami_limiter, "bind"}}) {
    EXPECT_EQ(
        authorized({.env = env, .mounts = {granted[0], granted[1], on_top}}, {.env = env, .mounts = granted})
            .memory_on(64 * gib),
        8 * gib)
        << on_top.destination;
  }
}

TEST(StrictMode, APodCannotReplaceTheFileThatHoldsItsQuota) {
  const ScratchFolder folder;
  for (const char* name : {"granted/npu_info.config", "own/npu_info.config"})
    folder.write(name, "aicore-quota=50\nmemory-quota=2048\nscheduling-policy=1");
  folder.link("link", "granted");
  const PluginGrant grant{.env = {{devices_variable, "0"}},
                          .mounts = {{folder / "link", "/etc/enpu/vcann-rt", "bind"}}};
  const Mount granted{folder / "granted", "/etc/enpu/vcann-rt", "bind"};
  EXPECT_EQ(authorized({.env = grant.env, .mounts = {granted}}, grant).compute_percent, 50);
  for (const Mount& own :
       {Mount{folder / "own/npu_info.config", npu_info_file, "bind"},
        Mount{folder / "own", granted.destination, "bind"}, Mount{"tmpfs", "/etc/enpu", "tmpfs"}}) {
    EXPECT_THAT(strict_verdict({.env = grant.env, .mounts = {granted, own}}, grant),
                HasSubstr("replaces the file"));
  }
}

TEST(StrictMode, AQuotaHoldsOnNodesThatThePluginSuppliedItself) {
  const PluginGrant grant{.env = {{devices_variable, "0"}, {quota_variable, "8192"}},
                          .host_devices = {"/dev/davinci0"}};
  const std::vector<OwnDevice> own{{0, "/dev/davinci0"}};
  EXPECT_EQ(authorized({.env = {{devices_variable, "none"}, {quota_variable, "8192"}}}, grant, own)
                .memory_on(64 * gib),
            8 * gib);
  EXPECT_THAT(strict_verdict({.env = {{devices_variable, "none"}}}, grant, own),
              HasSubstr("memory quota is above"));
  EXPECT_EQ(strict_verdict({.env = {{devices_variable, "none"}}}, grant), "accepted");
}

TEST(StrictMode, ALimitOpensNoChipThatThePodOnlyMounted) {
  const Container limited{.env = {{memory_variable, "1Gi"}}};
  EXPECT_THAT(strict_verdict(limited, {}, {{.id = 0, .path = "/dev/davinci0", .allowed = false}}),
              HasSubstr("no device plugin granted"));
  EXPECT_THAT(authorized(limited, {}, {{0, "/dev/davinci0"}}).devices.ids, ElementsAre(0));
}

TEST(StrictMode, AShareOfAnotherPluginCannotPushAheadOfItsNeighbours) {
  const PluginGrant hami{.env = {{devices_variable, "0"}, {quota_variable, "8192"}}};
  const PluginGrant ours{.env = {{devices_variable, "granted:0"}, {memory_variable, "8Gi"}}};
  const auto verdict = [](const PluginGrant& grant, const char* name, const char* value) {
    Container container{.env = grant.env};
    container.env[name] = value;
    return strict_verdict(container, grant);
  };
  EXPECT_THAT(verdict(hami, weight_variable, "101"), HasSubstr("weight or priority is above"));
  EXPECT_THAT(verdict(hami, priority_variable, "high"), HasSubstr("weight or priority is above"));
  EXPECT_EQ(verdict(hami, priority_variable, "low"), "accepted");
  EXPECT_EQ(verdict(ours, priority_variable, "high"), "accepted");
  EXPECT_THAT(verdict(ours, memory_variable, "9Gi"), HasSubstr("memory quota is above"));
  EXPECT_THAT(verdict(ours, memory_variable, ""), HasSubstr("memory quota is above"));
  EXPECT_THAT(verdict(hami, devices_variable, "granted:0"), HasSubstr("no device plugin granted"));
}

TEST(StrictMode, AGrantedCapWeightOrPriorityCanBeLoweredAndNotRaised) {
  const std::vector<std::tuple<const char*, const char*, const char*, const char*>> rows{
      {compute_variable, "30", "29", "31"},
      {weight_variable, "30", "29", "31"},
      {priority_variable, "low", "low", "normal"}};
  for (const auto& [name, granted, lowered, raised] : rows) {
    const auto env_with = [name = name](const char* value) {
      return StringMap{{devices_variable, "granted:0"}, {memory_variable, "8Gi"}, {name, value}};
    };
    const PluginGrant grant{.env = env_with(granted)};
    EXPECT_EQ(strict_verdict({.env = env_with(lowered)}, grant), "accepted") << name;
    for (const char* value : {raised, ""})
      EXPECT_THAT(strict_verdict({.env = env_with(value)}, grant), HasSubstr(name)) << value;
  }
}

TEST(StrictMode, AnAnnotationOfASchedulerAddsNoChipToAGrant) {
  const auto verdict = [](const char* key, const char* value) {
    return strict_verdict({.env = {{devices_variable, "scheduled"}}, .annotations = {{key, value}}},
                          {.env = {{devices_variable, "2"}}});
  };
  EXPECT_EQ(verdict("huawei.com/npu-core", "2"), "accepted");
  EXPECT_THAT(verdict("huawei.com/npu-core", "2,3"), HasSubstr("was granted 2"));
  EXPECT_THAT(verdict("huawei.com/Ascend910", R"([{"UUID": "A"}])"), HasSubstr("was granted 2"));
}

TEST(StrictMode, TwoResourcesCannotBothNameTheChips) {
  // The answers set ASCEND_VISIBLE_DEVICES to 0 and to 1.
  const char* checkpoint = R"({"Data": {"PodDeviceEntries": [
      {"PodUID": "u", "ContainerName": "c", "ResourceName": "a/b", "DeviceIDs": {"0": ["x"], "1": ["y"]}, "AllocResp": "ChsKFkFTQ0VORF9WSVNJQkxFX0RFVklDRVMSATA="},
      {"PodUID": "u", "ContainerName": "c", "DeviceIDs": ["z"], "AllocResp": "ChsKFkFTQ0VORF9WSVNJQkxFX0RFVklDRVMSATE="}]}})";
  EXPECT_THAT(strict_verdict({.env = {{devices_variable, "0"}}}, find_plugin_grant(checkpoint, "u", "c")),
              HasSubstr("one NPU resource"));
  const std::vector<CheckpointEntry> entries = parse_kubelet_checkpoint(checkpoint);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].resource, "a/b");
  EXPECT_THAT(entries[0].device_ids, ElementsAre("x", "y"));
  EXPECT_THAT(entries[1].device_ids, ElementsAre("z"));
  EXPECT_EQ(entries[1].answer.env.at(devices_variable), "1");
}

TEST(StrictMode, APodCannotPassForAnother) {
  const ScratchFolder kubelet;
  const std::string checkpoint = fixture("tests/fixtures/kubelet_internal_checkpoint");
  kubelet.write("root/device-plugins/kubelet_internal_checkpoint", checkpoint);
  const std::string owner = checkpoint.substr(checkpoint.find("98bbde46"), 36);
  const auto log_of = [&](const std::string& uid, const char* name) {
    return Mount{kubelet / fmt::format("root/pods/{}/containers/{}/x", uid, name), "/log", "bind"};
  };
  const auto verdict = [&](const std::vector<Mount>& mounts, const std::optional<Pod>& pod,
                           bool privileged = false) {
    const Container container{
        .env = {{devices_variable, "2"}}, .mounts = mounts, .pod = pod, .privileged = privileged};
    return refusal_of([&] {
      return authorize(container, parse_request(container),
                       {.allocation = Allocation::kubelet, .kubelet_root = kubelet / "root"});
    });
  };
  EXPECT_EQ(verdict({log_of(owner, "model")}, std::nullopt), "accepted");
  EXPECT_EQ(verdict({log_of(owner, "model")}, Pod{.uid = owner, .container = "model"}), "accepted");
  EXPECT_THAT(verdict({log_of("other", "model")}, std::nullopt), HasSubstr("no device plugin granted"));
  EXPECT_EQ(verdict({log_of("other", "model")}, std::nullopt, true), "accepted");
  EXPECT_THAT(verdict({log_of(owner, "model"), log_of("other", "model")}, std::nullopt),
              HasSubstr("name both"));
  EXPECT_THAT(verdict({log_of(owner, "model"), log_of(owner, "sidecar")}, std::nullopt),
              HasSubstr("name both"));
  EXPECT_THAT(verdict({log_of(owner, "model")}, Pod{.uid = "other", .container = "model"}),
              HasSubstr("name both"));
}

}  // namespace
}  // namespace vnpu
