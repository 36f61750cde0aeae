#include "core/start/refused_starts.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

RefusedStart refused_container(const std::string& id) {
  return {.time_ms = 5, .container = id, .refusal = {RefusalKind::no_room, "a: b", "c; d", "e; f"}};
}

TEST(RefusedStarts, KeepEachPartOfTheRefusal) {
  const ScratchFolder folder;
  RefusedStart start = refused_container("id");
  start.engine_name = "web";
  start.pod = Pod{.namespace_name = "team", .name = "job", .container = "main"};
  store_refused_start(folder / "refusals", start);
  const std::vector<RefusedStart> read = read_refused_starts(folder / "refusals");
  ASSERT_EQ(read.size(), 1U);
  EXPECT_EQ(read[0].refusal, start.refusal);
  EXPECT_EQ(read[0].pod, start.pod);
  EXPECT_EQ(read[0].engine_name, "web");
  EXPECT_EQ(read[0].time_ms, 5);
}

TEST(RefusedStarts, AreBoundedInNumberAndKeepTheNewest) {
  const ScratchFolder folder;
  for (int number = 0; number < 300; ++number)
    store_refused_start(folder / "refusals", refused_container(std::to_string(number)));
  const std::vector<RefusedStart> read = read_refused_starts(folder / "refusals");
  EXPECT_EQ(read.size(), max_refused_starts);
  EXPECT_EQ(std::ranges::count(read, "299", &RefusedStart::container), 1);
}

TEST(RefusedStarts, TakeOneSmallFileForAPodThatKeepsFailingWithHugeNames) {
  const ScratchFolder folder;
  const std::string huge(1 << 20, '\x01');
  for (const char* id : {"first", "second"}) {
    store_refused_start(folder / "refusals", {.container = id,
                                              .engine_name = huge,
                                              .pod = Pod{huge, huge, huge, huge},
                                              .refusal = {RefusalKind::bad_request, huge, huge, huge}});
  }
  const std::vector<RefusedStart> read = read_refused_starts(folder / "refusals");
  ASSERT_EQ(read.size(), 1U);
  EXPECT_EQ(read[0].container, "second");
}

TEST(RefusedStarts, PassOverDamagedAndNewerFiles) {
  const ScratchFolder folder;
  store_refused_start(folder / "refusals", refused_container("good"));
  int number = 0;
  for (const char* text :
       {"", "{", "[]", R"({"format": 2, "time_ms": 1})", R"({"format": 1, "time_ms": "x"})"})
    write_new_file(fmt::format("{}/{}.json", folder / "refusals", ++number), text, 0600);
  EXPECT_EQ(read_refused_starts(folder / "refusals").size(), 1U);
}

}  // namespace
}  // namespace vnpu
