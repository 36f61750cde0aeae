#include "core/plan/make_plan.hpp"

#include "abi/container_layout.hpp"
#include "apply/cdi/cdi_file.hpp"
#include "core/plan/limiter.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

const std::string driver_libraries = "/usr/local/Ascend/driver/lib64";
const LeaseDirectory lease_directory{.path = "/state/containers/ID"};

HostFiles host_with_driver() {
  return {
      .driver = {.mounts = {read_only_bind("/opt/lib64", driver_libraries)},
                 .library_directories = {driver_libraries + "/driver"},
                 .libraries = {{"/opt/lib64/driver/libhal.so", driver_libraries + "/driver/libhal.so"},
                               {"/opt/lib64/driver/libssl.so.3", driver_libraries + "/driver/libssl.so.3"}}},
      .chips = {0, 1, 2, 3},
      .limiter = LimiterInputs{"memory bytes", "compute bytes", {"/lib/own.so\n"}}};
}

DeviceWithNode existing(const GrantedDevice& device) {
  return {device, HostNode{"/dev/" + node_name(device.id), fmt::format("/dev/davinci{}", device.id), 236,
                           static_cast<unsigned>(device.id)}};
}

std::string content_of(const Plan& plan, const std::string& name) {
  const auto file = std::ranges::find(plan.files, lease_directory.path + name, &GeneratedFile::path);
  return file == plan.files.end() ? "absent" : file->content;
}

TEST(MakePlan, ADeviceNodeDependsOnTheContainersNamespacesAndOwnDevices) {
  struct Case {
    Container container;
    PlanMode mode;
    std::string expected;
  };
  const std::vector<Case> cases{
      {{}, lease_directory, "create=true allow=true bind="},
      {{}, ForCdiFile(), "create=true allow=true bind="},
      {{.privileged = true}, lease_directory, "create=true allow=false bind="},
      {{.device_paths = {"/dev/davinci100"}}, lease_directory, "nothing"},
      {{.mounts = {{"/dev", "/dev", "bind"}}}, lease_directory, "create=false allow=true bind="},
      {{.user_namespace = true}, lease_directory, "create=false allow=true bind=/state/containers/ID/node0"},
      {{.user_namespace = true}, Rootless(), "create=false allow=false bind=/dev/vdavinci100"}};
  for (const Case& each : cases) {
    const Plan plan = make_plan(each.container, {}, {existing({.id = 100})}, {}, each.mode);
    EXPECT_EQ(plan.nodes.empty()
                  ? "nothing"
                  : fmt::format("create={} allow={} bind={}", plan.nodes[0].create, plan.nodes[0].allow,
                                plan.mounts.empty() ? "" : plan.mounts[0].source),
              each.expected);
  }
}

TEST(MakePlan, TheLimiterLearnsThatTheDevicePluginSetTheMemory) {
  for (const bool by_plugin : {false, true}) {
    const Plan plan =
        make_plan({}, {.granted_by_plugin = by_plugin}, {existing({.id = 0, .memory_limit = 1 << 30})},
                  host_with_driver(), lease_directory);
    EXPECT_EQ(content_of(plan, container_layout::live_limits_file),
              encode_live_limits({{.device = 0, .memory_bytes = 1 << 30, .set_by_scheduler = by_plugin}}));
  }
}

TEST(MakePlan, SetsTheVariablesThatProgramsExpect) {
  struct Case {
    StringMap env;
    int granted;
    std::string devices;
    std::string options;
  };
  const std::vector<Case> cases{
      {{{devices_variable, "Ascend910-2"}}, 2, "", ""},
      {{{devices_variable, "auto"}}, 2, "2", ""},
      {{{devices_variable, "auto"}, {template_variable, "vir02"}}, 132, "2", "VIRTUAL"},
      {{{devices_variable, "2"}, {template_variable, "vir02"}, {options_variable, "nodrv"}},
       132,
       "",
       "NODRV,VIRTUAL"},
      {{{devices_variable, "132"}}, 132, "", "VIRTUAL"}};
  for (const Case& each : cases) {
    const Container container{.env = each.env};
    const Request request = parse_request(container);
    const Plan plan =
        make_plan(container, request, {existing({.id = each.granted})}, host_with_driver(), lease_directory);
    EXPECT_EQ(value_in(plan.environment.set, devices_variable), each.devices);
    EXPECT_EQ(value_in(plan.environment.set, options_variable), each.options);
    EXPECT_THAT(plan.environment.library_path_front, ElementsAre(driver_libraries + "/driver"));
    EXPECT_EQ(plan.environment, plan_environment(container, request, host_with_driver(), {each.granted}));
  }
}

TEST(MakePlan, PreloadsOnlyTheLibrariesThatTheLimitsNeed) {
  const std::vector<std::pair<GrantedDevice, std::string>> cases{
      {{}, "absent"},
      {{.memory_limit = gib}, "/.vnpu/libvnpu.so\n/lib/own.so\n"},
      {{.compute_percent = 25}, "/.vnpu/libvnpu-compute.so\n/lib/own.so\n"},
      {{.memory_limit = gib, .weight = 50}, "/.vnpu/libvnpu.so\n/.vnpu/libvnpu-compute.so\n/lib/own.so\n"}};
  for (const auto& [device, preload] : cases)
    EXPECT_EQ(content_of(make_plan({}, {}, {existing(device)}, host_with_driver(), lease_directory),
                         "/ld.so.preload"),
              preload);
}

TEST(MakePlan, SaysThatItLeftOutAPrivatePreloadFile) {
  HostFiles files = host_with_driver();
  files.limiter.value().earlier_preload = {.is_private = true};
  EXPECT_THAT(make_plan({}, {}, {existing({.memory_limit = gib})}, files, lease_directory).advice,
              ElementsAre(testing::Field(&Advice::problem, HasSubstr("ld.so.preload were left out"))));
}

TEST(MakePlan, NamesTheLibrariesInLdPreloadOnlyWhereTheFileCanBeReplaced) {
  const auto preload_with = [](bool is_replaceable, bool uses_musl) {
    HostFiles files = host_with_driver();
    files.limiter.value().earlier_preload.is_replaceable = is_replaceable;
    files.image = ImageFacts{.uses_musl = uses_musl};
    const Container container{.env = {{devices_variable, "0"},
                                      {memory_variable, "1Gi"},
                                      {weight_variable, "5"},
                                      {"LD_PRELOAD", "own.so"}}};
    return value_in(plan_environment(container, parse_request(container), files, {0}).set, "LD_PRELOAD");
  };
  EXPECT_EQ(preload_with(true, false), "own.so:/.vnpu/libvnpu.so:/.vnpu/libvnpu-compute.so");
  EXPECT_EQ(preload_with(false, false), "");
  EXPECT_EQ(preload_with(true, true), "");
}

TEST(MakePlan, PutsUsrLib64OnTheLibraryPathOnlyIfDriverLibrariesAreMountedThere) {
  HostFiles files = host_with_driver();
  EXPECT_THAT(plan_environment({}, {}, files, {0}).library_path_back, IsEmpty());
  files.driver.mounts.push_back(read_only_bind("/usr/lib64/libdcmi.so", "/usr/lib64/libdcmi.so"));
  EXPECT_THAT(plan_environment({}, {}, files, {0}).library_path_back, ElementsAre("/usr/lib64"));
}

TEST(ImageFacts, TheLoaderLooksLastWhereTheCLibraryIs) {
  for (const auto& [library, directory] :
       {std::pair("usr/lib64/libc.so.6", "/usr/lib64"), std::pair("lib64/libc.so.6", "/usr/lib64"),
        std::pair("usr/lib64/ld-linux-x86-64.so.2", "/usr/lib")}) {
    const ScratchFolder image;
    image.write(library, "");
    EXPECT_EQ(find_image_facts({.rootfs = image / ""}, {}).value().default_library_directory, directory)
        << library;
  }
}

TEST(MakePlan, NeverDropsALimitThatItCannotApply) {
  EXPECT_ANY_THROW(
      (void)make_plan({}, {}, {existing({.memory_limit = gib})}, host_with_driver(), Rootless()));
  EXPECT_ANY_THROW((void)make_plan({}, {}, {existing({.weight = 1})}, {}, lease_directory));
  const LeaseDirectory noexec{.path = lease_directory.path, .noexec = true};
  EXPECT_THAT(refusal_of([&] {
                return make_plan({.user_namespace = true}, {}, {existing({.memory_limit = gib})},
                                 host_with_driver(), noexec);
              }),
              HasSubstr("/state is mounted noexec"));
}

TEST(MakePlan, ShowsASliceThatDoesNotExistYetWithoutInventingItsNumbers) {
  const Plan plan = make_plan({}, {}, {with_future_node({.id = 116})}, {}, lease_directory);
  EXPECT_THAT(plan.nodes, IsEmpty());
  EXPECT_THAT(plan.future_nodes, ElementsAre(FutureNode{"/dev/vdavinci116", "/dev/davinci116"}));
}

TEST(MakePlan, LinksTheDriversLibrariesWhereTheLoaderLooksLast) {
  const auto links = [](const Container& container, const std::optional<ImageFacts>& image) {
    HostFiles files = host_with_driver();
    files.image = image;
    std::vector<std::string> paths;
    for (const LibraryLink& link : make_plan(container, {}, {}, files, lease_directory).library_links)
      paths.push_back(link.path);
    return paths;
  };
  EXPECT_THAT(links({}, std::nullopt), ElementsAre("/usr/lib/libhal.so", "/usr/lib64/libhal.so"));
  EXPECT_THAT(links({}, ImageFacts{"/usr/lib64"}),
              ElementsAre("/usr/lib64/libhal.so", "/usr/lib64/libssl.so.3"));
  EXPECT_THAT(links({.mounts = {{"/own", "/usr/lib64", "bind"}}}, ImageFacts{"/usr/lib64"}), IsEmpty());
}

TEST(CdiFile, EachDeviceHoldsWhatItsPlanAddsToTheCommonOne) {
  HostFiles files = host_with_driver();
  files.control_nodes = {{"/dev/davinci_manager", "/dev/davinci_manager", 237, 0}};
  const Plan slice = make_plan({}, {.devices = {DeviceSelection::listed, {100}}}, {existing({.id = 100})},
                               files, ForCdiFile());
  const Json file = cdi_file(make_plan({}, {}, {}, files, ForCdiFile()), {{"100", slice}});
  EXPECT_EQ(dump_json(file["devices"][0]["containerEdits"]),
            R"({"deviceNodes":[{"fileMode":438,"hostPath":"/dev/vdavinci100","path":"/dev/davinci100",)"
            R"("permissions":"rwm"}],"env":["ASCEND_RUNTIME_OPTIONS=VIRTUAL"]})");
  EXPECT_EQ(file["containerEdits"]["deviceNodes"].size(), 1);
  EXPECT_EQ(file["containerEdits"]["mounts"][1]["containerPath"], "/usr/lib/libhal.so");
}

}  // namespace
}  // namespace vnpu
