#include "core/discover/preload_file.hpp"

#include "core/discover/limiter_inputs.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(EarlierPreload, IsCopiedOnlyIfEveryUserMayReadIt) {
  const ScratchFolder folder;
  folder.write("image/etc/ld.so.preload", "/own.so");
  const std::vector<Container> containers{
      {.rootfs = folder / "image"},
      {.mounts = {{folder / "image/etc", "/etc", "bind"}}},
      {.mounts = {{folder / "image/etc/ld.so.preload", preload_file, "bind"}}}};
  for (const Container& container : containers) {
    EXPECT_EQ(find_earlier_preload(container).text, "/own.so");
    EXPECT_EQ(find_earlier_preload(container).is_replaceable, &container == &containers[1]);
  }
  ASSERT_EQ(::chmod((folder / "image/etc/ld.so.preload").c_str(), 0640), 0);
  for (const Container& container : containers) {
    EXPECT_EQ(find_earlier_preload(container).text, "");
    EXPECT_TRUE(find_earlier_preload(container).is_private);
  }
}

TEST(EarlierPreload, NoLinkInAVolumeIsFollowed) {
  const ScratchFolder folder;
  folder.write("volume/marker", "secret");
  folder.link("volume/ld.so.preload", "marker");
  EXPECT_THAT(refusal_of([&] {
                return find_earlier_preload({.mounts = {{folder / "volume", "/etc", "bind"}}});
              }),
              HasSubstr("is a link in a volume"));
}

TEST(EarlierPreload, AnImageThatWouldHideOurFileIsRefused) {
  const std::vector<std::pair<const char*, const char*>> links{{"etc/ld.so.preload", "/dev/null"},
                                                               {"etc/ld.so.preload", "../data/file"},
                                                               {"etc", "/sys/firmware"},
                                                               {"etc", "/proc/self"},
                                                               {"etc/ld.so.preload", "/.vnpu/limits"}};
  for (const auto& [name, target] : links) {
    const ScratchFolder folder;
    folder.link(fmt::format("image/{}", name), target);
    const Container container{.mounts = {{"tmpfs", "/data", "tmpfs"}}, .rootfs = folder / "image"};
    EXPECT_THAT(refusal_of([&] { return find_earlier_preload(container); }), HasSubstr("part of a mount"))
        << target;
  }
}

TEST(EarlierPreload, ALinkIntoAClosedDirectoryIsRefused) {
  const ScratchFolder folder;
  folder.write("image/root/key", "secret");
  folder.link("image/etc/ld.so.preload", "/root/key");
  EXPECT_TRUE(find_earlier_preload({.rootfs = folder / "image"}).is_replaceable);
  ASSERT_EQ(::chmod((folder / "image/root").c_str(), 0700), 0);
  EXPECT_THAT(refusal_of([&] { return find_earlier_preload({.rootfs = folder / "image"}); }),
              HasSubstr("'/root' has mode 0700"));
}

TEST(LimiterFiles, CannotBeCoveredByAVolume) {
  for (const char* place : {"/.vnpu", "/.vnpu/ledger"}) {
    EXPECT_THAT(refusal_of([&] {
                  return find_limiter_inputs({.mounts = {{"/data", place, "bind"}}});
                }),
                HasSubstr("a mount of its own at /.vnpu"));
  }
}

TEST(PreloadOfARunningContainer, IsIntactWhileItNamesEachLibraryThatIsNeeded) {
  const ScratchFolder folder;
  const auto is_intact = [&](const GrantedDevice& device) {
    return preload_is_intact(RootDir(folder / ""), {device});
  };
  EXPECT_TRUE(is_intact({}));
  EXPECT_FALSE(is_intact({.memory_limit = gib}));
  folder.write("etc/ld.so.preload", "/.vnpu/libvnpu.so\n#/.vnpu/libvnpu-compute.so\n");
  EXPECT_TRUE(is_intact({.memory_limit = gib}));
  EXPECT_FALSE(is_intact({.memory_limit = gib, .weight = 100}));
  EXPECT_FALSE(is_intact({.compute_percent = 25}));
}

}  // namespace
}  // namespace vnpu
