#include "core/oci/spec_file.hpp"

#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

TEST(SpecFiles, MeanTheSameAfterReadingAndWriting) {
  const std::vector<std::string> texts{
      fixture("tests/fixtures/bundles/docker.json"),
      fixture("tests/fixtures/bundles/podman5.json"),
      R"({"linux": {"seccomp": null, "sysctl": {"a": "b"}}})",
      R"({"linux": {"mountLabel": "seccomp", "sysctl": {"a": "}\"{"}, "seccomp": {"a": ["]", "\\"]}}})",
      R"({"annotations": {"linux": "\"seccomp\":{}"}, "a": {"seccomp": {"x": 1}}, "linux": {"seccomp": {"y": 2}}})",
      R"({"linux": {"seccomp": {"first": 1}, "seccomp": {"second": 2}}})",
      R"({"linux": {"seccomp": {"first": 1}}, "linux": {}})",
      R"({"linux": ["seccomp", {"a": 1}]})",
      R"({"": "\\\\", "a": "\\\"}", "linux": {"seccomp": {"": "\\\\\"}\\"}}})",
  };
  for (const std::string& text : texts) {
    Json spec = parse_spec(text, "spec");
    EXPECT_EQ(Json::parse(dump_spec(spec)), Json::parse(text)) << text;
    EXPECT_EQ(Json::parse(dump_spec(spec)), Json::parse(text)) << "written twice: " << text;
  }
  EXPECT_TRUE(parse_spec(texts.front(), "spec")["linux"]["seccomp"].is_binary());
}

TEST(SpecFiles, AnErrorGivesItsPlaceInTheWholeFile) {
  EXPECT_THAT(refusal_of([] { return parse_spec("{\"linux\": {\"seccomp\": {\n\n}},\n oops}", "spec"); }),
              HasSubstr("line 4"));
}

}  // namespace
}  // namespace vnpu
