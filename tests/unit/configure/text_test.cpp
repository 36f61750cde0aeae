#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "cli/configure/diff.hpp"
#include "cli/configure/text/document.hpp"

namespace vnpu::configure {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string edited(Format format, std::string_view text, const KeyPath& path, const Json& value) {
  return edit_document(format, {"FILE", text}, {{path, value}});
}

struct TextCase {
  const char* before;
  const char* after;
};

TEST(JsonText, ANewEntryFollowsTheStyleOfItsFile) {
  for (const auto& [before, after] : std::vector<TextCase>{
           {"", "{\n    \"r\": {\n        \"a\": 1\n    }\n}\n"},
           {"{}", "{\n    \"r\": {\n        \"a\": 1\n    }\n}"},
           {R"({"z":1.50e3})", R"({"z":1.50e3, "r": {"a":1}})"},
           {"{\n\t\"z\": 1\n}\n", "{\n\t\"z\": 1,\n\t\"r\": {\n\t\t\"a\": 1\n\t}\n}\n"},
           {"{\r\n  \"r\": {}\r\n}", "{\r\n  \"r\": {\r\n    \"a\": 1\r\n  }\r\n}"},
           {"{\n        \"r\": null\n}", "{\n        \"r\": {\n                \"a\": 1\n        }\n}"},
           {"\xef\xbb\xbf{\"r\":{\"b\":\"}\\\"\"}}", "\xef\xbb\xbf{\"r\":{\"b\":\"}\\\"\", \"a\": 1}}"},
           {R"({"\u0072" : {"a" :  [2, {}] }})", R"({"\u0072" : {"a" :  1 }})"}}) {
    EXPECT_EQ(edited(Format::json, before, {"r", "a"}, 1), after);
  }
}

TEST(JsonText, ErasingTakesTheCommaAlong) {
  const char* text = "{\n  \"a\": 1,\n  \"b\": [],\n  \"c\": 3\n}";
  EXPECT_EQ(edited(Format::json, text, {"a"}, nullptr), "{\n  \"b\": [],\n  \"c\": 3\n}");
  EXPECT_EQ(edited(Format::json, text, {"c"}, nullptr), "{\n  \"a\": 1,\n  \"b\": []\n}");
  EXPECT_EQ(edited(Format::json, "{ \"a\": 1 }", {"a"}, nullptr), "{}");
  EXPECT_EQ(edited(Format::json, text, {"x", "y"}, nullptr), text);
}

TEST(TomlText, AKeyGoesWhereItsTableIsDefined) {
  for (const auto& [before, after] : std::vector<TextCase>{
           {"", "[t.u]\n  k = 1\n"},
           {"[t.u]\n\tj = 0 # j\n\n# next\n[v]\n", "[t.u]\n\tj = 0 # j\n\tk = 1\n\n# next\n[v]\n"},
           {"[ 't' . \"u\" ]\r\nk = 'x' # é\r\n", "[ 't' . \"u\" ]\r\nk = 1 # é\r\n"},
           {"[t]\nu.j = 0\nz = 0", "[t]\nu.j = 0\nu.k = 1\nz = 0"},
           {"[t.a]\nj = 0\n[[v]]\n", "[t.a]\nj = 0\n\n[t.u]\n  k = 1\n[[v]]\n"},
           {"[t.u.deep]\r\nj = 0", "[t.u.deep]\r\nj = 0\r\n\r\n[t.u]\r\n  k = 1\r\n"},
           {"s = '''\n[t.u]\n''''\n", "s = '''\n[t.u]\n''''\n\n[t.u]\n  k = 1\n"},
           {"[t.u]\n\"a=#\" = [\n  [1], # ]\n]\n", "[t.u]\n\"a=#\" = [\n  [1], # ]\n]\nk = 1\n"}}) {
    EXPECT_EQ(edited(Format::toml, before, {"t", "u", "k"}, 1), after);
  }
}

TEST(TomlText, AGrowingArrayKeepsItsComments) {
  EXPECT_EQ(edited(Format::toml, "i = [\n  'a', # first\n]\n", {"i"}, Json::array({"a", "b"})),
            "i = [\n  'a', \"b\", # first\n]\n");
  EXPECT_EQ(edited(Format::toml, "i = [ 'a' ]", {"i"}, Json::array({"a", "b"})), "i = [ 'a', \"b\" ]");
}

TEST(TomlText, ACommentStaysInItsTable) {
  const std::string added = "\n[t.u]\n  k = 1\n";
  for (const auto& [own, rest] : std::vector<std::pair<std::string, std::string>>{
           {"[t.a]\nj = 0\n  # Systemd = true\n", ""},
           {"[t.a]\nj = 0\n# Systemd = true\n", "[v]\n"},
           {"[t.a]\nj = 0\n\n# Systemd = true\n", "[v]\n"},
           {"[t.a]\nj = 0\n\n# Systemd = true\n", "\n# About v.\n[v]\n"}}) {
    EXPECT_EQ(edited(Format::toml, own + rest, {"t", "u", "k"}, 1), own + added + rest);
  }
}

TEST(TomlText, ColumnsCountCharactersAndLongListsAreNoLongKeys) {
  std::string list = "p = [";
  for (int item = 0; item < 1000; ++item) list += "'10.0.0.1', ";
  const std::string text = "\xef\xbb\xbf'昇' = ['腾'] # 卡\n" + list + "]";
  EXPECT_EQ(edited(Format::toml, text, {"昇"}, Json::array({"腾", "b"})),
            "\xef\xbb\xbf'昇' = ['腾', \"b\"] # 卡\n" + list + "]");
}

TEST(TomlText, EveryKindOfValueIsRead) {
  const char* text = R"(s = ["\u0000\t\u007f\u0085\U0001F600\\", "a\n\"b'", 'c\d']
"k\"\n" = [0x10, 0o7, 1_000, 1e300, 0.1, -inf, 1979-05-27, true, {}])";
  EXPECT_EQ(parse_document(Format::toml, {"FILE", text}),
            Json::parse(R"({"s": ["\u0000\t\u007f\u0085😀\\", "a\n\"b'", "c\\d"],
      "k\"\n": [16, 7, 1000, 1e300, 0.1, "-Infinity", "1979-05-27", true, {}]})"));
}

TEST(TomlText, ARootKeyGoesBeforeTheFirstTable) {
  EXPECT_EQ(edited(Format::toml, "[t]\n", {"k"}, 1), "k = 1\n[t]\n");
  EXPECT_EQ(edited(Format::toml, "v = 3\n[t]\n", {"k"}, 1), "v = 3\nk = 1\n[t]\n");
}

TEST(TomlText, ErasingATableLeavesComments) {
  EXPECT_EQ(edited(Format::toml, "[a]\nx = 1\n\n[b]\ny = 2\n# kept\n[b.c]\nz = 3\n[d]\n", {"b"}, nullptr),
            "[a]\nx = 1\n# kept\n[d]\n");
}

TEST(TemplateText, ActionsSurviveAndNewTablesGoLast) {
  const std::string text =
      "[t.a]\nx = {{ .X }}\n{{- if .Y }}\ny = 1\n{{ else }}\ny = 2\n{{ end }}\n{{ template \"base\" . }}";
  EXPECT_EQ(edited(Format::toml_template, text, {"t", "u", "k"}, 1), text + "\n\n[t.u]\n  k = 1\n");
}

TEST(Refusal, GivesLineAndColumn) {
  struct Case {
    Format format;
    std::string text;
    const char* message;
  };
  std::string long_key = "a";
  for (int part = 0; part < 100'000; ++part) long_key += ".a";
  for (const Case& bad : std::vector<Case>{
           {Format::json, "{\n \"a\": 1\n \"b\": 2}", "line 3, column 4"},
           {Format::json, "[]", "line 1, column 1, an object is expected"},
           {Format::json, "{\n \"t\": []}", "line 2, column 7, an object is expected"},
           {Format::json, "{\"t\": {},\n\"t\": {}}", "line 2, column 1, 't' appears a second time"},
           {Format::toml, "a = 1\nb = = 2", "line 2, column 5"},
           {Format::toml, "\nt = { j = 1 }", "line 2, column 5, 't' is an inline table"},
           {Format::toml, "t = 1", "line 1, column 5, 't' is not a table"},
           {Format::toml, "[[t]]", "line 1, column 1, 't' is an array of tables"},
           {Format::toml, "[t.k]", "line 1, column 1, 'k' is a table"},
           {Format::toml, long_key + " = 1", "a key has more than 1000 parts"}}) {
    EXPECT_THAT(
        [&] {
          edited(bad.format, bad.text, {"t", "k"}, 1);
        },
        ThrowsMessage<Error>(HasSubstr(bad.message)));
  }
}

// An edit of a damaged file is right and repeatable, or it is refused with an Error.
void check_damaged_copies(Format format, const std::string& sample) {
  std::mt19937 random(7);
  const KeyPath path{"t", "u", "k"};
  const Json value = Json::parse(R"({"list": ["a"], "inner": {"text": "\"\u007f"}})");
  int accepted = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = sample;
    const std::string piece = sample.substr(random() % sample.size(), random() % 4);
    text.replace(random() % text.size(), random() % 4, piece);
    std::string result;
    try {
      result = edited(format, text, path, value);
    } catch (const Error&) {
      continue;
    }
    ++accepted;
    ASSERT_EQ(lookup(parse_document(format, {"FILE", result}), path), value) << text;
    ASSERT_EQ(edited(format, result, path, value), result) << text;
    ASSERT_TRUE(
        lookup(parse_document(format, {"FILE", edited(format, result, path, nullptr)}), path).is_null());
  }
  EXPECT_GT(accepted, 100);
}

TEST(DamagedFiles, Json) {
  check_damaged_copies(Format::json,
                       "{\n  \"a\": [1, \"x\\\\\"],\r\n  \"t\": {\"v\": null, \"u\": {\"j\": -2.0}}\n}\n");
}

TEST(DamagedFiles, Toml) {
  check_damaged_copies(Format::toml,
                       "a = \"\"\"x\\\"\n\"\"\" # c\nd = 1979-05-27\nn = nan\n[[r]]\ni = {x = "
                       "[1.5]}\n[t]\nu.j = 'y'\r\n[t.v]\n");
}

TEST(Diff, ShowsHunksWithContext) {
  EXPECT_EQ(unified_diff("/f", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk", "A\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n"),
            "--- /f\n+++ /f\n@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n d\n"
            "@@ -8,4 +8,5 @@\n h\n i\n j\n-k\n\\ No newline at end of file\n+k\n+l\n");
  EXPECT_EQ(unified_diff("/f", std::nullopt, "a\n"), "--- /dev/null\n+++ /f\n@@ -0,0 +1 @@\n+a\n");
  EXPECT_EQ(unified_diff("/f", "a\n", std::nullopt), "--- /f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n");
}

}  // namespace
}  // namespace vnpu::configure
