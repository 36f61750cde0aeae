#include <sys/wait.h>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/base/root_dir.hpp"
#include "core/base/text.hpp"
#include "core/base/trust.hpp"
#include "core/driver/driver_install.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(Text, PrintableEscapesWhatCouldActAndKeepsTheRest) {
  EXPECT_EQ(printable("a\n\x1b[2J\x7f"), R"(a\x0a\x1b[2J\x7f)");
  EXPECT_EQ(printable("昇腾 é"), "昇腾 é");
  EXPECT_EQ(printable("\xe2\x80\xae\xc2\x9b"), R"(\u202e\u009b)");
  EXPECT_EQ(printable("\xc0\xaf\xed\xa0\x80\xe4"), R"(\xc0\xaf\xed\xa0\x80\xe4)");
  EXPECT_EQ(printable(printable("\n\xff")), printable("\n\xff"));
}

TEST(Text, TypedFormsBecomeAsciiAndOtherBytesStay) {
  EXPECT_EQ(to_half_width("\ufeff“０，１、２”\u3000昇\xff"), "\"0,1,2\" 昇\xff");
}

TEST(Text, BytesAreNeverRoundedUp) {
  EXPECT_EQ(format_bytes(8 * gib), "8 GiB");
  EXPECT_EQ(format_bytes(3 * gib / 2), "1.5 GiB");
  EXPECT_EQ(format_bytes(21527 * mib), "21527 MiB");
}

TEST(Errors, KeepTheirFixApart) {
  const Error error("cannot x", "a; b", "do\nc; d");
  EXPECT_EQ(error.what_and_cause(), "cannot x: a; b");
  EXPECT_EQ(error.fix(), R"(do\x0ac; d)");
}

TEST(Files, CleanPaths) {
  EXPECT_EQ(clean_path("/usr//local/./lib64/"), "/usr/local/lib64");
  EXPECT_EQ(clean_path("etc/../../x"), "/x");
  EXPECT_TRUE(is_within("/usr/local/sbin/npu-smi", "/usr/local"));
  EXPECT_FALSE(is_within("/usr/local2", "/usr/local"));
}

TEST(JsonLimits, BracketsInStringsAndCommentsAreNoDepth) {
  const std::string brackets(100, '[');
  EXPECT_EQ(parse_json("/*" + brackets + "*/[\"\\\"" + brackets + "\"]//" + brackets, "x", Comments::allowed)
                .size(),
            1);
  EXPECT_THAT(refusal_of([&] { return parse_json(brackets, "x"); }), HasSubstr("nested more than 64 deep"));
}

class RootDirTest : public testing::TestWithParam<RootDir::Resolver> {};

TEST_P(RootDirTest, LinksResolveInsideTheRoot) {
  const ScratchFolder folder;
  folder.write("secret", "host");
  folder.write("root/secret", "image");
  folder.link("root/etc/relative", "../../../secret");
  folder.link("root/etc/absolute", "/secret");
  folder.link("root/etc/host", folder / "secret");
  folder.link("root/etc/loop", "loop");
  folder.link("root/up", "..");
  ASSERT_EQ(::mkfifo((folder / "root/fifo").c_str(), 0600), 0);
  const RootDir root(folder / "root", GetParam());

  for (const char* path : {"/etc/relative", "etc/absolute", "/up/up/secret", "/../secret"})
    EXPECT_EQ(root.read(path, 9), "image") << path;
  EXPECT_EQ(root.read("/etc/host", 9), std::nullopt);
  EXPECT_EQ(root.read("/secret/../secret", 9), std::nullopt);
  EXPECT_THAT(refusal_of([&] { return root.read("/etc/loop", 9); }), HasSubstr("symbolic links"));
  EXPECT_THAT(refusal_of([&] { return root.read("/fifo", 9); }), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal_of([&] { return root.read("/secret", 4); }), HasSubstr("larger than"));
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutOpenat2, RootDirTest,
                         testing::Values(RootDir::Resolver::best, RootDir::Resolver::walk));

TEST(Trust, AFlawAnywhereOnTheWayIsNamed) {
  if (is_rootless()) GTEST_SKIP() << "needs root";
  const ScratchFolder folder;
  folder.write("open/file", "");
  folder.link("safe/link", "../open/file");
  EXPECT_EQ(PathChecker(false).check(folder / "safe/link").value().flaw, "");
  ::chmod((folder / "open").c_str(), 0777);
  EXPECT_THAT(PathChecker(false).check(folder / "safe/link").value().flaw, HasSubstr("open has mode 0777"));
  ASSERT_EQ(::lchown((folder / "safe/link").c_str(), 7, 0), 0);
  EXPECT_THAT(PathChecker(false).check(folder / "safe/link", PathChecker::Owner::anyone).value().flaw,
              HasSubstr("link belongs to uid 7"));
}

TEST(Trust, OnlyRootsGroupMayWriteAndATrustedUserMayOwnNoLink) {
  if (is_rootless()) GTEST_SKIP() << "needs root";
  const ScratchFolder folder;
  folder.write("file", "");
  folder.link("link", "file");
  const auto flaw_of = [&](const char* name) {
    return PathChecker(false).also_trusting(7).check(folder / name).value().flaw;
  };
  ASSERT_EQ(::chmod((folder / "file").c_str(), 0664), 0);
  ASSERT_EQ(::chown((folder / "file").c_str(), 7, 0), 0);
  EXPECT_EQ(flaw_of("link"), "");
  ASSERT_EQ(::lchown((folder / "link").c_str(), 7, 0), 0);
  EXPECT_THAT(flaw_of("link"), HasSubstr("link belongs to uid 7"));
  ASSERT_EQ(::chown((folder / "file").c_str(), 0, 7), 0);
  EXPECT_THAT(flaw_of("file"), HasSubstr("file has mode 0664"));
}

TEST(Trust, RootLoadsTheDriverOnlyIfEachOfItsDirectoriesAndLibrariesPasses) {
  if (is_rootless()) GTEST_SKIP() << "needs root";
  for (const std::string opened : {"lib64", "lib64/common", "lib64/driver", "lib64/driver/libdcmi.so",
                                   "lib64/liba.so", "lib64/common/libb.so.1", "lib64/driver/libc.so"}) {
    const ScratchFolder driver;
    for (const char* name :
         {"lib64/driver/libdcmi.so", "lib64/liba.so", "lib64/common/libb.so.1", "lib64/driver/libc.so"})
      driver.write(name, "");
    ASSERT_EQ(::chmod((driver / opened).c_str(), 0777), 0);
    PathChecker paths(false);
    EXPECT_THAT(refusal_of([&] { return find_dcmi_library(driver / ".", paths); }),
                HasSubstr(opened + " has mode 0777"));
  }
}

TEST(Processes, ANameCannotPassForAState) {
  const std::string rest = " 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 ";
  EXPECT_FALSE(parse_process_stat("7 (x) Z 1 (y) S" + rest + "1 0 555 0").value().ended);
  EXPECT_EQ(parse_process_stat("7 (x) Z 1 (y) S" + rest + "1 0 555 0").value().start_time, 555);
  EXPECT_TRUE(parse_process_stat("7 (x) Z" + rest + "1 0 555 0").value().ended);
  EXPECT_FALSE(parse_process_stat("7 (x) Z" + rest + "3 0 555 0").value().ended) << "its other threads live";
}

TEST(Processes, EndWithAnotherBootOrStartTimeOrAsZombies) {
  const Process self = identify_process(::getpid());
  EXPECT_FALSE(has_ended(self));
  EXPECT_TRUE(has_ended({"another boot", self.pid_namespace, self.pid, self.start_time}));
  EXPECT_TRUE(has_ended({self.boot_id, self.pid_namespace, self.pid, self.start_time + 2}));
  EXPECT_FALSE(has_ended({self.boot_id, self.pid_namespace + 1, 1, self.start_time}))
      << "seen from another namespace";

  const pid_t child = ::fork();
  if (child == 0) ::_exit(0);
  siginfo_t info{};
  ::waitid(P_PID, child, &info, WEXITED | WNOWAIT);
  EXPECT_TRUE(has_ended(identify_process(child)));
  ::waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace vnpu
