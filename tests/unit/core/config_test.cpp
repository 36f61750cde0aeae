#include "core/config/config.hpp"

#include "core/discover/mount_list.hpp"
#include "core/driver/chip_table.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(Configuration, TheShippedFileAndAnEmptyOneMeanTheDefaults) {
  for (const std::string& text : {fixture("config/config.json"), std::string(),
                                  std::string("\xef\xbb\xbf// nothing\r\n"), std::string("{}")}) {
    EXPECT_EQ(parse_config(text), Config());
  }
}

TEST(Configuration, ReadsEveryKey) {
  const Config config =
      parse_config(R"({"runtime": "crun", "driver_prefix": "/opt/Ascend/", "driver_timeout_seconds": 5,
      "device_wait_seconds": 0, "mounts": {"add": ["/a/"], "drop": ["/b"]}, "allowed_devices": [0, "2-3"],
      "allocation": "kubelet", "kubelet_root": "/k", "placement": "spread", "overcommit": 2, "max_memory_share": "50%",
      "monitor": {"listen": "[::1]:1", "kill_over_limit": true}})");
  EXPECT_EQ(config, (Config{"crun",
                            "/opt/Ascend",
                            std::chrono::seconds(5),
                            std::chrono::seconds(0),
                            {"/a"},
                            {"/b"},
                            std::vector{0, 2, 3},
                            Allocation::kubelet,
                            "/k",
                            Placement::spread,
                            2,
                            0.5,
                            {},
                            "[::1]:1",
                            true}));
  EXPECT_FALSE(parse_config(R"({"allowed_devices": []})").allows(0));
}

TEST(Configuration, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"mounts": {"ad": []}})", R"('mounts.ad' is not a key; did you mean "add"?)"},
      {R"({"allocation": "strict"})", R"(write "open" or "kubelet")"},
      {R"({"mounts": {"add": ["relative"]}})", "a list of absolute paths"},
      {R"({"max_memory_share": 50})", "a number from 0.01 to 1"},
      {R"({"allowed_devices": "auto"})", "chip ids"},
      {"[]", "no JSON object"}};
  for (const auto& test : cases)
    EXPECT_THAT(refusal_of([&] { return parse_config(test.first); }), HasSubstr(test.second));
}

TEST(Configuration, TheRuntimeSurvivesMistakesInOtherKeys) {
  EXPECT_EQ(configured_runtime(R"({"runtime": "/bin/crun", "placement": "oops"})"), "/bin/crun");
  EXPECT_THROW((void)configured_runtime(R"({"runtime": "/bin/crun", oops)"), Error);
  EXPECT_EQ(configured_runtime(R"({/* "runtime": "old" */})"), "");
  EXPECT_EQ(configured_runtime(R"(/* {"runtime": "old"} */)"), "");
}

TEST(Configuration, ReadsTheSameAsPeopleSaveIt) {
  const Config clean = parse_config(R"({"runtime": "crun", "mounts": {"add": ["/a"]}})");
  for (const char* text : {"\xef\xbb\xbf// mine\r\n{\r\n\r\n\t\"runtime\": \"crun\", /* why "
                           "*/\r\n\t\"mounts\": {\"add\": [\"/a\"]}} // end",
                           R"({"runtime": " crun ", "mounts": {"add": [" /a "]}})",
                           R"({"run\u0074ime": "crun", "mounts": {"add": ["/a"]}})"}) {
    EXPECT_EQ(parse_config(text), clean) << text;
    EXPECT_EQ(configured_runtime(text), "crun") << text;
  }
}

TEST(Configuration, ANulByteDoesNotTurnItIntoTheDefaults) {
  EXPECT_THAT(refusal_of([] { return parse_config(std::string(R"({"allocation": "kubelet"})") + '\0'); }),
              HasSubstr("NUL byte"));
}

TEST(Configuration, TheChipTableTakesOnlyWholeNumbers) {
  EXPECT_THAT(refusal_of([] { return parse_chip_table(R"({"models": [{"aicore": 1e300}]})"); }),
              HasSubstr("not whole"));
}

TEST(MountLists, PastedSpacesAreNoPartOfAPath) {
  EXPECT_THAT(parse_mount_list("\u3000/a\u00a0 \n\u00a0\n\u3000# note\n/b\u3000 # why", "x"),
              ElementsAre("/a", "/b"));
}

TEST(MountLists, ReadAsPeopleSaveThem) {
  EXPECT_THAT(parse_mount_list("\xef\xbb\xbf# top\r\n\r\n\t/a/ # why\r\n/b c#d", "x"),
              ElementsAre("/a", "/b c#d"));
  EXPECT_THAT(refusal_of([] { return parse_mount_list("usr/lib", "x.list"); }),
              HasSubstr("x.list: 'usr/lib' is not an absolute path"));
}

}  // namespace
}  // namespace vnpu
