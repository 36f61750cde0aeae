#include "runtime-shim/command_line.hpp"

#include "core/base/text.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

// "verb container bundle process root".
std::string summary_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, " ")) words.emplace_back(word);
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  const CommandLine line = parse_command_line(arguments);
  return join({line.verb, line.container, line.bundle, line.process, line.root}, "|");
}

TEST(ShimCommandLine, AsEnginesWriteIt) {
  EXPECT_EQ(
      summary_of("--root /r --log /l --log-format json --systemd-cgroup create --bundle /b --pid-file /p id"),
      "create|id|/b||/r");
  EXPECT_EQ(summary_of("exec --pid-file /p --process /x --detach id"), "exec|id|.|/x|");
  EXPECT_EQ(summary_of("delete --force id"), "delete|id|.||");
  EXPECT_EQ(summary_of("delete -f id"), "delete|id|.||");
}

TEST(ShimCommandLine, EverySpellingOfAFlag) {
  for (const char* text : {"run --bundle=/b id", "run -b /b id", "run -b=/b id", "run -bundle /b id",
                           "run -b/b id", "run id --bundle /b", "run -d --b /b -- id"}) {
    EXPECT_EQ(summary_of(text), "run|id|/b||") << text;
  }
}

TEST(ShimCommandLine, ValuesIdsAndCommandsAreNeverVerbsOrFlags) {
  EXPECT_EQ(summary_of("--root create start create"), "start||.||create");
  EXPECT_EQ(summary_of("create --pid-file --bundle start"), "create|start|.||");
  EXPECT_EQ(summary_of("exec -e --process id create --process /x --help"), "exec|id|.||");
  EXPECT_EQ(summary_of("create --help"), "||.||");
  EXPECT_EQ(summary_of("create --bundle"), "create||.||");
}

}  // namespace
}  // namespace vnpu
