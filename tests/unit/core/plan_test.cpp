#include <sys/xattr.h>

#include "apply/generated_files.hpp"
#include "apply/spec/spec_edits.hpp"
#include "core/oci/spec.hpp"
#include "core/plan/advice.hpp"
#include "core/plan/make_plan.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

// Captured from the real engines.
Json engine_spec(const std::string& name) {
  return parse_json(fixture("tests/fixtures/bundles/" + name + ".json"), name);
}

Container engine_container(const std::string& name) {
  return describe_container(engine_spec(name), "id", "/bundle");
}

std::vector<std::string> destinations_in(const Json& spec) {
  std::vector<std::string> paths;
  for (const Json& mount : spec.at("mounts")) paths.push_back(mount.at("destination"));
  return paths;
}

TEST(Specs, FactsOfEachEngine) {
  EXPECT_FALSE(engine_container("docker").privileged);
  EXPECT_TRUE(engine_container("docker-privileged").privileged);
  EXPECT_TRUE(engine_container("docker-userns").user_namespace);
  EXPECT_EQ(engine_container("ctr").rootfs, "/bundle/rootfs");
  EXPECT_EQ(engine_container("cri-container").pod.value().container, "main");
  EXPECT_TRUE(engine_container("cri-sandbox").sandbox);
  EXPECT_FALSE(engine_container("podman").pod);

  Json old_podman = engine_spec("podman");
  old_podman["annotations"]["io.kubernetes.cri-o.ContainerType"] = "sandbox";
  EXPECT_FALSE(describe_container(old_podman, "id", "/").sandbox);
}

TEST(Specs, AnImagesManifestCannotMakeUpAPodUnderPodman) {
  Json spec = engine_spec("podman5");
  spec["annotations"].update(
      {{"io.kubernetes.cri.container-name", "m"}, {"io.kubernetes.cri.container-type", "sandbox"}});
  EXPECT_FALSE(describe_container(spec, "id", "/").pod);
  spec["annotations"]["io.container.manager"] = "cri-o";
  const Container container =
      describe_container(spec, "53aab82693d644c44933bc5e77264dbeec6159156cbb0bd2c9a5bcb0429229e6", "/");
  EXPECT_FALSE(container.pod);
  EXPECT_FALSE(container.sandbox);
  EXPECT_TRUE(describe_container(spec, "another-container-of-the-sandbox", "/").pod);
}

TEST(Specs, ARuleWithoutNumbersAllowsEveryDevice) {
  for (const char* name : {"docker", "ctr", "cri-container", "podman", "podman5"})
    EXPECT_FALSE(engine_container(name).allows_every_device) << name;
  Json spec = engine_spec("docker");
  spec["linux"]["resources"]["devices"].push_back(
      {{"allow", true}, {"type", "c"}, {"major", -1}, {"minor", -1}, {"access", "rmw"}});
  const Container container = describe_container(spec, "id", "/");
  EXPECT_TRUE(container.allows_every_device);
  EXPECT_FALSE(container.privileged);
}

TEST(Specs, TheLastEntryOfAVariableCounts) {
  EXPECT_EQ(process_environment({{"env", {"A=", "B", "A=1=2"}}}), (StringMap{{"A", "1=2"}}));
}

TEST(SpecEdits, AreTakenBackExactly) {
  const Plan plan{.nodes = {{"/dev/davinci0", "/dev/davinci0", 236, 0}},
                  .mounts = {read_only_bind("/x", "/etc/hosts"), read_only_bind("/y", "/sys")},
                  .environment = {.set = {{"ASCEND_VISIBLE_DEVICES", "7"}}, .library_path_front = {"/lib"}}};
  const LeaseHook hook{"/hook", "lease"};
  for (const char* name : {"docker", "ctr", "cri-container", "podman", "podman5"}) {
    const Json original = engine_spec(name);
    Json spec = original;
    ASSERT_TRUE(apply_plan(plan, &hook, spec));
    EXPECT_TRUE(has_lease_hook(spec));
    const Json first_pass = spec;
    ASSERT_TRUE(undo_earlier_edits(spec));
    EXPECT_FALSE(has_lease_hook(spec));
    for (const char* key : {"process", "mounts"}) EXPECT_EQ(spec[key], original[key]) << name;
    EXPECT_EQ(spec["linux"]["resources"], original["linux"]["resources"]) << name;
    apply_plan(plan, &hook, spec);
    EXPECT_EQ(spec, first_pass) << name;
  }
}

TEST(SpecEdits, OldRuntimesGetAPrestartHook) {
  const LeaseHook hook{"/hook", "lease"};
  for (const auto& [version, stage] :
       {std::pair("1.0.1-dev", "prestart"), std::pair("1.0.2-dev", "createRuntime")}) {
    Json spec{{"ociVersion", version}};
    apply_plan({}, &hook, spec);
    EXPECT_EQ(spec["hooks"][stage].size(), 1);
  }
}

TEST(Mounts, TheUsersWinAndOursGoBeforeTheirChildren) {
  Json spec{{"mounts",
             {{{"destination", "/usr/local/sbin/"}},
              {{"destination", "/drv/lib64/driver"}},
              {{"destination", "/dcmi/"}}}}};
  const Plan plan = plan_without_npu(describe_container(spec, "id", "/"),
                                     {read_only_bind("/a", "/dcmi"), read_only_bind("/a", "/drv/lib64"),
                                      read_only_bind("/a", "/usr/local/sbin/npu-smi")});
  apply_plan(plan, nullptr, spec);
  EXPECT_THAT(destinations_in(spec),
              ElementsAre("/usr/local/sbin/", "/drv/lib64", "/drv/lib64/driver", "/dcmi/"));
}

TEST(GeneratedFiles, GetTheContainersSelinuxLabel) {
  if (is_rootless()) GTEST_SKIP() << "needs root";
  const ScratchFolder folder;
  const std::string label = "system_u:object_r:container_file_t:s0:c1,c2";
  const Container container = describe_container({{"linux", {{"mountLabel", label}}}}, "id", "/");
  write_generated_files(
      {.files = {{.path = folder / "lease/limits", .mode = 0444}}, .files_directory = folder / "lease"},
      container.mount_label);
  std::string found(label.size() + 1, '?');
  ASSERT_GT(::getxattr((folder / "lease/limits").c_str(), "security.selinux", found.data(), found.size()), 0);
  EXPECT_EQ(found, label + '\0');
}

TEST(LibraryPath, KeepsTheImagesEntriesAndGainsNoEmptyOne) {
  const EnvironmentEdits edits{.library_path_front = {"/a", "/b"}, .library_path_back = {"/z"}};
  EXPECT_EQ(edits.changes_to({}).at("LD_LIBRARY_PATH"), "/a:/b:/z");
  EXPECT_EQ(edits.changes_to({{"LD_LIBRARY_PATH", "/own:/b/"}}).at("LD_LIBRARY_PATH"), "/a:/own:/b/:/z");
  EXPECT_THAT(edits.changes_to({{"LD_LIBRARY_PATH", "/a:/b:/z"}}), IsEmpty());
}

TEST(LibraryPath, HasStubDirectoriesLast) {
  const EnvironmentEdits edits{.library_path_front = {"/drv"}, .library_path_back = {"/z"}};
  const std::vector<std::pair<const char*, const char*>> cases{
      {"/cann/devlib:/cann/lib64:/drv/", "/cann/lib64:/drv/:/z:/cann/devlib"},
      {"/opt/ascend/lib64/stub:/home/me/CANN-8/stub:/own/stub",
       "/drv:/own/stub:/z:/opt/ascend/lib64/stub:/home/me/CANN-8/stub"},
      {"/cann/devlib/linux/aarch64/::/own", "/drv::/own:/z:/cann/devlib/linux/aarch64/"},
      {"/usr/local/Ascend/lib64/stub//:/mydevlib", "/drv:/mydevlib:/z:/usr/local/Ascend/lib64/stub//"}};
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(edits.changes_to({{"LD_LIBRARY_PATH", before}}).at("LD_LIBRARY_PATH"), after);
    EXPECT_THAT(edits.changes_to({{"LD_LIBRARY_PATH", after}}), IsEmpty());
    EXPECT_THAT(EnvironmentEdits().changes_to({{"LD_LIBRARY_PATH", before}}), IsEmpty());
  }
}

TEST(Advice, GivesTheRightIndices) {
  EXPECT_EQ(check_runtime_devices("3", {3}, {3}).value().right_value, "0");
  EXPECT_EQ(check_runtime_devices("6,2", {2, 4, 6}, {2, 4, 6}).value().right_value, "0,2");
  EXPECT_EQ(check_runtime_devices("0,2,1", {0, 1, 2}, {0, 1, 2}).value().right_value, "0,1,2");
  EXPECT_FALSE(check_runtime_devices("0,1", {4, 5}, {4, 5}));
  EXPECT_THAT(advise({.privileged = true}, {4, 5}, {0, 1, 4, 5}),
              ElementsAre(testing::Field(&Advice::fix, HasSubstr("ASCEND_RT_VISIBLE_DEVICES=2,3"))));
}

TEST(Advice, NamesPrivilegesThatTheDriverJudgesOtherwise) {
  EXPECT_THAT(advise({.has_every_capability = true}, {0}, {0}),
              ElementsAre(testing::Field(&Advice::fix, HasSubstr("--cap-add=ALL"))));
  EXPECT_THAT(advise({.privileged = true, .runs_as_root = false}, {0}, {0}),
              ElementsAre(testing::Field(&Advice::problem, HasSubstr("claims every chip"))));
  EXPECT_THAT(advise({.privileged = true, .has_every_capability = true}, {0}, {0}), IsEmpty());
}

}  // namespace
}  // namespace vnpu
