#include <gmock/gmock.h>
#include <unistd.h>

#include "apply/live/container_root.hpp"
#include "apply/live/device_filter.hpp"
#include "apply/live/device_program.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "hook/invocation.hpp"

namespace vnpu::hook {
namespace {

using namespace live;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <class Step>
std::string refusal_of(const Step& step) {
  try {
    (void)step();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

TEST(HookArguments, AnEmptyLeaseIsNotTheStandaloneMode) {
  EXPECT_EQ(parse_invocation({"poststop", "--lease", "abc"}).lease, "abc");
  EXPECT_EQ(parse_invocation({"createRuntime"}).stage, Stage::prestart);
  EXPECT_THAT(refusal_of([] { return parse_invocation({"prestart", "--lease", ""}); }), HasSubstr("one id"));
  EXPECT_THAT(refusal_of([] { return parse_invocation({"poststart"}); }),
              HasSubstr("'poststart' is not a stage"));
}

TEST(HookState, PrestartNeedsARealProcess) {
  EXPECT_EQ(parse_state(R"({"id": "a", "pid": 42})", Stage::prestart).pid, 42);
  EXPECT_EQ(parse_state(R"({"id": "a"})", Stage::poststop).id, "a");
  for (const std::string pid : {"0", "-1", "4294967338", "42.5", "\"42\"", "null"}) {
    EXPECT_THAT(
        refusal_of([&] { return parse_state(R"({"id": "a", "pid": )" + pid + "}", Stage::prestart); }),
        HasSubstr("names no process"));
  }
}

TEST(DeviceFilter, OnlyTheContainersOwnScopeIsOpenedWithIt) {
  EXPECT_THAT(cgroups_of_container("/m.slice/libpod-ab.scope/container", "ab"),
              ElementsAre("/m.slice/libpod-ab.scope", "/m.slice/libpod-ab.scope/container"));
  EXPECT_THAT(cgroups_of_container("/session-3.scope/ab", "ab"), ElementsAre("/session-3.scope/ab"));
}

TEST(DeviceFilter, AProgramThatCannotBeCopiedIsRefused) {
  for (const Instruction each :
       {Instruction{.code = 0x85, .value = 1}, Instruction{.code = 0x18, .registers = 0x11}})
    EXPECT_THAT(refusal_of([&] { return allow_before({}, {each}); }), HasSubstr("calls or maps"));
}

// An image beside a folder of the host's, which must stay empty.
class HostileImage : public testing::TestWithParam<RootDir::Resolver> {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(top.data()), nullptr);
    for (const char* folder : {"/rootfs/usr", "/rootfs/volume", "/rootfs/run", "/host"})
      make_directories(top + folder, 0755);
  }
  void TearDown() override {
    EXPECT_THAT(list_directory(top), ElementsAre("host", "rootfs"));
    EXPECT_THAT(list_directory(top + "/host"), IsEmpty());
    EXPECT_THAT(list_directory(top + "/rootfs/volume"), IsEmpty());
    remove_tree(top);
  }

  void link(const std::string& path, const std::string& target) const {
    ASSERT_EQ(::symlink(target.c_str(), (top + "/rootfs" + path).c_str()), 0);
  }
  [[nodiscard]] ContainerRoot root() const { return {top + "/rootfs", mounts, GetParam()}; }
  [[nodiscard]] bool has(const std::string& path) const {
    return stat_path(top + "/rootfs" + path).has_value();
  }
  [[nodiscard]] std::string mounting(const std::string& path, mode_t type = S_IFDIR) const {
    return refusal_of([&] { return root().mount_point(path, type); });
  }

  std::string top = testing::TempDir() + "hook.XXXXXX";
  std::vector<Mount> mounts{{"/elsewhere", "/volume", "bind"}, {"tmpfs", "/run", "tmpfs"}};
};

TEST_P(HostileImage, LinksToTheHostLeadIntoTheImage) {
  link("/usr/absolute", top + "/host");
  link("/usr/relative", "../../host");
  link("/usr/file", "../../../../made");
  EXPECT_EQ(mounting("/usr/absolute/a"), "(accepted)");
  EXPECT_EQ(mounting("/usr/relative/b/c"), "(accepted)");
  EXPECT_EQ(mounting("/usr/file", S_IFREG), "(accepted)");
  root().make_link("/usr/relative/d", ".");
  EXPECT_TRUE(has(top + "/host/a") && has("/host/b/c") && has("/made") && has("/host/d"));
}

TEST_P(HostileImage, LoopsAndEndlessPathsAreRefused) {
  link("/usr/one", "two");
  link("/usr/two", "/usr/one");
  std::string deep;
  while (deep.size() < 2000) deep += "d/";
  link("/usr/deep", deep);
  EXPECT_THAT(mounting("/usr/one/a"), HasSubstr("loop"));
  EXPECT_THAT(mounting("/usr/deep"), HasSubstr("too many"));
  EXPECT_FALSE(has("/usr/d"));
}

TEST_P(HostileImage, NothingIsMadeInAVolumeButATmpfsWillDo) {
  link("/usr/data", "/volume");
  link("/usr/run", "/run");
  EXPECT_THAT(mounting("/usr/data/a"), HasSubstr("the image's links lead to '/volume/a'"));
  EXPECT_THAT(mounting("/volume/a", S_IFREG), HasSubstr("would have to be made in the mount '/volume'"));
  EXPECT_THAT(refusal_of([&] { root().make_node("/usr/data/davinci0", 0); }), HasSubstr("'/volume'"));
  EXPECT_EQ(mounting("/usr/run/a"), "(accepted)");
}

TEST_P(HostileImage, TheWrongKindOfMountPointIsRefused) {
  write_new_file(top + "/rootfs/file", "", 0644);
  link("/usr/top", "..");
  EXPECT_THAT(mounting("/file"), HasSubstr("no directory"));
  EXPECT_THAT(mounting("/file/a"), HasSubstr("a file where a directory belongs"));
  EXPECT_THAT(mounting("/usr", S_IFREG), HasSubstr("no plain file"));
  EXPECT_THAT(mounting("/usr/top"), HasSubstr("lead to '/'"));
}

TEST_P(HostileImage, OnlyTheOutermostOfTheUsersMountsGoBackOnTop) {
  link("/opt", "usr");
  for (const char* path : {"/usr/a/hidden", "/opt/a", "/usr/a/nested", "/usr/b", "/usrs"})
    mounts.push_back({"/elsewhere", path, "bind"});
  EXPECT_THAT(root().mounts_inside("/usr"), ElementsAre("/usr/a", "/usr/b"));
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutOpenat2, HostileImage,
                         testing::Values(RootDir::Resolver::best, RootDir::Resolver::walk));

}  // namespace
}  // namespace vnpu::hook
