#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/monitor/enforcer.hpp"
#include "cli/monitor/exposition.hpp"
#include "cli/monitor/server.hpp"
#include "cli/observe/processes.hpp"
#include "cli/view/table.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(Table, AlignsByTheWidthOnScreen) {
  Table table({"NAME", ">N", "NOTE"});
  table.add({{"模型服务"}, {"1"}, {"x"}});
  table.add({{"é"}, {"100"}});
  const std::string text = table.render();
  EXPECT_EQ(text.substr(text.find('\n') + 1), "模型服务    1  x\né         100\n");
}

TEST(Table, CombiningMarksTakeNoColumn) { EXPECT_EQ(display_width("e\u0301\uff21"), 3); }

TEST(Table, BarShowsAnyUseAndNeverGrows) {
  EXPECT_EQ(usage_bar(0, 100), "[----------]   0%");
  EXPECT_EQ(usage_bar(1, 100), "[#---------]   1%");
  EXPECT_EQ(usage_bar(99, 100), "[#########-]  99%");
  EXPECT_EQ(usage_bar(UINT64_MAX, 1), "[##########] 999%");
}

TEST(Table, IdsBecomeRanges) {
  EXPECT_EQ(id_ranges({}), "");
  EXPECT_EQ(id_ranges({0, 1, 2, 4, 6, 7}), "0-2,4,6,7");
}

TEST(Exposition, GroupsSamplesAndEscapesLabels) {
  Exposition page;
  page.add("a", "A.", {{"name", R"(x"\)"}}, 68719476736.0);
  page.add("b_total", "B.", {}, 0.5);
  page.add("a", "A.", {{"name", "y"}}, 1);
  EXPECT_EQ(page.text(), R"(# HELP a A.
# TYPE a gauge
a{name="x\"\\"} 68719476736
a{name="y"} 1
# HELP b_total B.
# TYPE b_total counter
b_total 0.5
)");
}

TEST(ListenAddress, IsReadOrRefused) {
  EXPECT_EQ(parse_listen_address("[::1]:80").host, "::1");
  EXPECT_EQ(parse_listen_address(":80").host, "0.0.0.0");
  EXPECT_EQ(parse_listen_address("localhost:9394").port, 9394);
  for (const char* text : {"9394", "host:", "host:65536", "host:-1"})
    EXPECT_THROW((void)parse_listen_address(text), Error) << text;
}

TEST(Limit, IsPassedOnlyBeyondTheToleranceAndByTheDriversCount) {
  DeviceHolding device{.granted = {.memory_limit = 5000 * mib}, .ledger_bytes = UINT64_MAX, .pids = {1, 2}};
  device.driver_bytes = (5000 + 100 + 2 * 256) * mib;
  EXPECT_FALSE(device.is_over_limit());
  device.driver_bytes = (5000 + 100 + 2 * 256) * mib + 1;
  EXPECT_TRUE(device.is_over_limit());
  device.granted.memory_limit = 0;
  EXPECT_FALSE(device.is_over_limit());
}

TEST(ContainerBoundary, OfAHostProcessHoldsNobody) {
  EXPECT_FALSE(ContainerBoundary(::getpid()).holds(::getpid()));
}

TEST(Kill, SparesALaterProcessWithTheSamePid) {
  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) ::_exit(static_cast<int>(::sleep(120)));
  Process earlier = identify_process(child);
  --earlier.start_time;
  EXPECT_FALSE(kill_verified(earlier));
  EXPECT_TRUE(kill_verified(identify_process(child)));
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
}

}  // namespace
}  // namespace vnpu
