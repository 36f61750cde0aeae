#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/configure/host/host.hpp"
#include "cli/configure/host/run_program.hpp"
#include "cli/configure/host/unit_file.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu::configure {
namespace {

TEST(UnitFile, WordsAreSplitAndExpandedAsSystemdDoes) {
  const Service service = parse_unit(R"([Service]
Environment=GONE=1
Environment=
Environment="OPTIONS=-a 'b c'" ROOT=/data
ExecStart=/bin/old
ExecStart=
; A comment.
ExecStart=/bin/new $OPTIONS $GONE --root=${ROOT}/x \
  --file "" ${GONE}
)");
  EXPECT_THAT(service.arguments,
              testing::ElementsAre("/bin/new", "-a", "b c", "--root=/data/x", "--file", "", ""));
}

TEST(UnitFile, AFlagIsFoundInAScriptBehindASpecifierAndInAnyEnvironmentFile) {
  const ScratchFolder scratch;
  scratch.write("a.env", "FLAGS=--config-file=/etc/old.json");
  scratch.write("b.env", "FLAGS=--config-file=/etc/site.json");
  const std::string variables = "EnvironmentFile=-" + scratch / "*.env\n";
  for (const char* command : {"dockerd --config-file=%E/site.json", "dockerd $FLAGS",
                              R"(/bin/sh -c "exec dockerd --config-file /etc/site.json")",
                              "/bin/bash -ec 'exec dockerd $$FLAGS'"}) {
    EXPECT_EQ(parse_unit(variables + "ExecStart=" + command).path({"config-file"}), "/etc/site.json")
        << command;
  }
}

TEST(ServiceFlags, TheLastSpellingWinsAndAnEmptyValueIsAValue) {
  const auto config_of = [](std::vector<std::string> words) {
    return Service{.arguments = std::move(words), .directory = "/srv"}.path({"config", "c"});
  };
  EXPECT_EQ(config_of({"--config", "/a", "-c=/b"}), "/b");
  EXPECT_EQ(config_of({"-config", "a/../b"}), "/srv/b");
  EXPECT_EQ(config_of({"--config", "", "--debug"}), "");
  EXPECT_EQ(config_of({"--config="}), "");
  EXPECT_EQ(config_of({"--config-dir", "/a", "config", "-", "--config"}), std::nullopt);
}

TEST(Yaml, OnlyATopLevelKeyCounts) {
  EXPECT_EQ(yaml_value("\xef\xbb\xbf---\r\n# k: no\r\nnested:\r\n  k: no\r\n'k': \"yes\" # why\r\n", "k"),
            "yes");
  EXPECT_EQ(yaml_value(R"({"a": {"k": "no"}, "k": "yes"})", "k"), "yes");
  for (const char* text : {"", "[k]", "k: [", "note: 'k: no'"})
    EXPECT_EQ(yaml_value(text, "k"), std::nullopt);
}

TEST(RunProgram, ReportsOutputStatusAndTheLastError) {
  const ProgramResult result =
      run_program({"sh", "-c", "cat - /dev/fd/3; echo 1 >&2; echo 2 >&2; exit 3"}, {"a", "b"});
  EXPECT_EQ(result.output, "ab");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.last_error_line, "2");
  EXPECT_EQ(run_program({"no-such-program"}).status, -1);
  EXPECT_EQ(run_program({"sleep", "600"}, {}, std::chrono::seconds(0)).status, -1);
}

}  // namespace
}  // namespace vnpu::configure
