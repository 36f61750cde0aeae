#include <fcntl.h>

#include <ctime>
#include <random>

#include "cli/usage/report.hpp"
#include "cli/usage/time_argument.hpp"
#include "core/base/text.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

constexpr std::int64_t hour = 3600;

MATCHER_P2(IsUse, chip_hours, gib_hours, "") {
  *result_listener << arg.chip_hours << " chip-hours and " << arg.gib_hours << " GiB-hours";
  // Some periods end when the test runs, so a slow run adds a little.
  return std::abs(arg.chip_hours - chip_hours) < 0.02 &&
         std::abs(arg.gib_hours - gib_hours) <= gib_hours * 0.02;
}

class UsageTest : public testing::Test {
 protected:
  UsageTest() { make_directories(state / "usage", 0700); }

  // A lease of a living container, which is this process.
  Lease lease_of(const std::string& name, std::int64_t hours_ago, std::vector<GrantedDevice> devices) {
    Lease lease{.id = fmt::format("{:032x}", ++leases),
                .holder = this_process_as_holder(),
                .devices = std::move(devices)};
    lease.holder.is_container = true;
    lease.container = fmt::format("id{}", leases);
    lease.name = name;
    lease.created = now - hours_ago * hour;
    return lease;
  }

  void append(std::string_view bytes) const {
    const UniqueFd file(::open((state / "usage/record.log").c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600));
    write_all(file.get(), bytes, "the record");
  }

  void given_period(const Lease& lease, PeriodEnd end, std::int64_t hours_ago) const {
    append("\n" + encode_period(lease, end, now - hours_ago * hour));
  }

  [[nodiscard]] UsageTotals report(std::int64_t since_hours_ago = 1000,
                                   std::int64_t until_hours_ago = 0) const {
    return total_usage(
        store, {now - since_hours_ago * hour, now - until_hours_ago * hour},
        [](int id, std::string_view shape) { return id == 7 ? 0 : (shape.empty() ? 64 : 16) * gib; });
  }

  ScratchFolder state;
  LeaseStore store{state / "."};
  const std::int64_t now = std::time(nullptr);
  int leases = 0;
};

TEST_F(UsageTest, CountsWholeChipsSlicesLimitsAndQuotasByContainerPoolPodAndNamespace) {
  given_period(lease_of("train", 10, {{.id = 4, .pool = "train"}, {.id = 5}}), PeriodEnd::lease_ended, 7);
  Lease ocr = lease_of("", 4, {{.id = 148, .pool = "small"}});
  ocr.slice = {148, "vir05_1c_16g"};
  ocr.pod = {"team", "ocr", "uid", "main"};
  given_period(ocr, PeriodEnd::lease_ended, 2);
  Lease scheduled = lease_of("", 1, {{.id = 0}});
  scheduled.foreign_quota = {.memory_bytes = 2 * gib};
  scheduled.pod = {"team", "other", "uid", "main"};
  given_period(scheduled, PeriodEnd::lease_ended, 0);
  store.write(lease_of("web", 5, {{.id = 0, .memory_limit = 8 * gib}}));

  const UsageTotals totals = report();
  ASSERT_EQ(totals.containers.size(), 4);
  EXPECT_THAT(totals.containers[0].use, IsUse(6, 384));
  EXPECT_FALSE(totals.containers[0].running);
  EXPECT_THAT(totals.containers[3].use, IsUse(5, 40));
  EXPECT_TRUE(totals.containers[3].running);
  EXPECT_THAT(totals.pools.at("train"), IsUse(3, 192));
  EXPECT_THAT(totals.pools.at(""), IsUse(9, 234));
  EXPECT_EQ(totals.pods.at(0).name, "ocr");
  EXPECT_THAT(totals.pods.at(0).use, IsUse(2, 32));
  EXPECT_THAT(totals.namespaces.at("team"), IsUse(3, 34));
  EXPECT_THAT(totals.total, IsUse(14, 458));
}

TEST_F(UsageTest, CountsAllOfASliceThatWasMadeToHoldASmallerLimit) {
  Lease lease = lease_of("ocr", 2, {{.id = 100, .memory_limit = 9 * gib}});
  lease.slice = {100, "vir05_1c_16g"};
  given_period(lease, PeriodEnd::lease_ended, 1);
  EXPECT_THAT(report().total, IsUse(1, 16));
}

TEST_F(UsageTest, NamesEachPoolOfAContainerOnce) {
  for (const char* pool : {"dev", "", "dev-2", "dev"})
    given_period(lease_of("job", 2, {{.id = 0, .pool = pool}}), PeriodEnd::lease_ended, 1);
  EXPECT_EQ(report().containers.at(0).pools, "dev dev-2");
}

TEST_F(UsageTest, CountsOnlyThePartOfEachPeriodThatLiesInTheSpan) {
  given_period(lease_of("job", 30, {{0, gib}}), PeriodEnd::lease_ended, 25);
  given_period(lease_of("job", 22, {{0, gib}}), PeriodEnd::lease_ended, 18);
  given_period(lease_of("job", 12, {{0, gib}}), PeriodEnd::lease_ended, 1);
  given_period(lease_of("later", 5, {{0, gib}}), PeriodEnd::lease_ended, 1);
  const UsageTotals totals = report(20, 10);
  ASSERT_EQ(totals.containers.size(), 1);
  EXPECT_THAT(totals.containers[0].use, IsUse(4, 4));
  EXPECT_EQ(totals.containers[0].id, "id3");
}

TEST_F(UsageTest, CountsEachLimitForTheTimeThatItApplied) {
  Lease lease = lease_of("web", 10, {{0, 8 * gib}});
  given_period(lease, PeriodEnd::limits_changed, 6);
  lease.devices[0].memory_limit = 2 * gib;
  given_period(lease, PeriodEnd::limits_changed, 5);
  lease.devices[0].memory_limit = 16 * gib;
  store.write(lease);
  EXPECT_THAT(report().total, IsUse(10, 4 * 8 + 1 * 2 + 5 * 16));
}

TEST_F(UsageTest, CountsALeaseOnceIfItsEndWasRecordedAndItsRemovalWasInterrupted) {
  const Lease lease = lease_of("web", 10, {{0, gib}});
  store.write(lease);
  given_period(lease, PeriodEnd::lease_ended, 8);
  record_lease_end(store.folder(), lease);
  EXPECT_THAT(report().total, IsUse(2, 2));
}

TEST_F(UsageTest, EndsALeaseOfAnEarlierBootAtThatBootsLastSignOfLife) {
  Lease lease = lease_of("web", 10, {{0, gib}});
  lease.holder.process.boot_id = "earlier";
  store.write(lease);
  state.write("usage/alive-earlier", "");
  const timespec times[2] = {{now - 7 * hour}, {now - 7 * hour}};
  ASSERT_EQ(::utimensat(AT_FDCWD, (state / "usage/alive-earlier").c_str(), times, 0), 0);
  EXPECT_THAT(report().total, IsUse(3, 3));
  store.remove(lease.id);
  EXPECT_THAT(report().total, IsUse(3, 3)) << "the first report has not recorded the end";
}

TEST_F(UsageTest, CountsNothingForAFailedStartOrAClockThatWasSetBack) {
  Lease failed = lease_of("failed", 1, {{0, gib}});
  failed.holder.is_container = false;
  record_lease_end(store.folder(), failed);
  given_period(lease_of("early", 1, {{0, gib}}), PeriodEnd::lease_ended, 5);
  const UsageTotals totals = report();
  EXPECT_EQ(totals.containers.size(), 1);
  EXPECT_THAT(totals.total, IsUse(0, 0));
}

TEST_F(UsageTest, NamesTheDevicesWhoseSizeIsUnknown) {
  given_period(lease_of("job", 2, {{6}, {7}}), PeriodEnd::lease_ended, 1);
  EXPECT_THAT(report().total, IsUse(2, 64));
  EXPECT_THAT(report().devices_of_unknown_size, ElementsAre(7));
}

TEST_F(UsageTest, LosesOnlyTheTornLineWhereverAWriteIsTorn) {
  const std::string line = "\n" + encode_period(lease_of("torn", 9, {{0, gib}}), PeriodEnd::lease_ended, now);
  for (std::size_t length = 2; length + 1 < line.size(); ++length) {
    append(line.substr(0, length));
    given_period(lease_of("whole", 2, {{0, gib}}), PeriodEnd::lease_ended, 1);
    append(std::string(length % 3, '\0'));
  }
  const UsageTotals totals = report();
  ASSERT_EQ(totals.containers.size(), 1);
  EXPECT_THAT(totals.total, IsUse(leases - 1, leases - 1));
  EXPECT_EQ(totals.record.damaged_lines, leases - 1);
}

TEST_F(UsageTest, ReadsTheFirstFormatAndSkipsANewerOne) {
  append(
      "\n1\tended\t0123456789abcdef0123456789abcdef\t1000\t8200\t0:8589934592:"
      "prod\t\tc1\tdefault\tdemo\tmain\ta804bff3");
  append("\n2\tanything\t297e7e5e");
  const UsageTotals totals = total_usage(store, {0, now}, {});
  EXPECT_THAT(totals.namespaces.at("default"), IsUse(2, 16));
  EXPECT_EQ(totals.record.newer_lines, 1);
}

TEST_F(UsageTest, KeepsAnyNameInOneLineAndOneField) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string name(random() % 400 + 1, ' ');
    for (char& c : name) c = "\t\n\r\0,:\"\xff\xe6 a"[random() % 11];
    const std::string line = encode_period(lease_of(name, 1, {{0, gib}}), PeriodEnd::lease_ended, now);
    UsagePeriod period;
    ASSERT_EQ(decode_period(line, period), LineKind::period);
    EXPECT_EQ(line.find_first_of(std::string_view("\n\0", 2)), std::string::npos);
    EXPECT_EQ(period.name, printable(name.substr(0, 256)));
  }
}

TEST_F(UsageTest, DropsTheOldestFilesAndSaysSo) {
  for (int run = 0; run < 200; ++run)
    record_lease_end(store.folder(), lease_of(std::to_string(run), 1, {{0, gib}}),
                     {.file_bytes = 1000, .full_files = 3});
  std::size_t bytes = 0;
  for (const std::string& name : list_directory(state / "usage"))
    bytes += stat_path(state / "usage/" + name)->st_size;
  EXPECT_LT(bytes, 4 * 1100);
  const UsageTotals totals = total_usage(store, {0, now + hour}, {});
  EXPECT_GE(totals.containers.size(), 30);
  EXPECT_EQ(totals.containers.back().name, "199");
  EXPECT_GE(totals.record.dropped_before, now);
}

TEST_F(UsageTest, WritingNeitherThrowsNorWaitsWhateverIsInTheRecordsPlace) {
  const std::string path = state / "usage/record.log";
  state.write("other", "");
  const std::function<int()> obstacles[] = {[&] { return ::mkfifo(path.c_str(), 0600); },
                                            [&] { return ::mkdir(path.c_str(), 0700); },
                                            [&] { return ::symlink("../other", path.c_str()); }};
  for (const auto& put_obstacle : obstacles) {
    ASSERT_EQ(put_obstacle(), 0);
    record_lease_end(store.folder(), lease_of("job", 1, {{0, gib}}));
    remove_tree(path);
  }
  EXPECT_EQ(stat_path(state / "other")->st_size, 0);
}

TEST(UsageCsv, KeepsNamesAsText) {
  for (const char* plain : {"web", "4eacb03d3ccc", "模型", "a=b", "decoder-1", "e"})
    EXPECT_EQ(csv_text(plain), plain);
  for (const std::string name : {"=1+1", "+a", "-a", "@SUM(A1)", " =a", "＝1", "'a", "007", "1e5", "3-1",
                                 "TRUE", "dec-1", "Sept2", "3-mar", "15-Jan-2026", "1dec", "5pm"})
    EXPECT_EQ(csv_text(name), "'" + name);
  EXPECT_EQ(csv_text(R"(a,"b")"), R"("a,""b""")");
  EXPECT_EQ(csv_text("a;=b"), R"("a;'=b")");
}

TEST(UsageTime, IsADurationOrADate) {
  constexpr std::int64_t now = 1'800'000'000;
  for (const char* text : {"36h", "1.5d", "2160m", " 36 H ", "３６h"})
    EXPECT_EQ(parse_past_time(text, now), now - 36 * hour) << text;
  for (const char* text : {"all", "ALL", "99999999999999999999999w"})
    EXPECT_EQ(parse_past_time(text, now), 0) << text;
  EXPECT_EQ(local_time_text(parse_past_time("2026-03-01", now)), "2026-03-01 00:00");
  for (const char* text :
       {"", "30", "d", "-1d", "1M", "1y", "1d2h", "1..5d", "nan", "2026-02-30", "2026-03-01x"})
    EXPECT_THAT(refusal_of([&] { return parse_past_time(text, now); }), HasSubstr("write it like")) << text;
}

}  // namespace
}  // namespace vnpu
