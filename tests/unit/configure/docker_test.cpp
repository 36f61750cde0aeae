#include "tests/unit/configure/engine_fixture.hpp"

namespace vnpu::configure {
namespace {

class DockerFile : public EngineFiles {
 protected:
  void given(const std::string& json) const { write("config.toml", json); }
  [[nodiscard]] std::string now() const { return text("config.toml"); }
  void user_replaces(std::string_view from, std::string_view to) const {
    given(replace_all(now(), from, to));
  }

  const std::string vendor =
      R"({"default-runtime": "ascend", "runtimes": {"ascend": {"path": "@/old", "runtimeArgs": []}}})";
};

TEST_F(DockerFile, RemovalGivesBackTheSameBytesAfterSeveralRuns) {
  for (const std::string& original :
       {std::string(), std::string("{ }"), std::string("{\r\n\t\"mtu\": 1.5e3\r\n}"), vendor}) {
    given(original);
    goal.make_default = false;
    EXPECT_EQ(add(docker_engine).files.size(), 1U);
    EXPECT_EQ(add(docker_engine).files.size(), 0U);
    goal.make_default = true;
    add(docker_engine);
    EXPECT_EQ(merged_default(installed(docker_engine).layers), "ascend");
    take_out(docker_engine);
    EXPECT_EQ(now(), original);
  }
}

TEST_F(DockerFile, AFileThatWeMadeIsDeleted) {
  add(docker_engine);
  take_out(docker_engine);
  EXPECT_EQ(now(), "(absent)");
}

TEST_F(DockerFile, TakingOverChangesOnlyThePathAndIsUndoneAfterOtherEdits) {
  given(vendor);
  write("old", "");
  EXPECT_THAT(add(docker_engine).notes, testing::ElementsAre(testing::HasSubstr("/old; --remove brings")));
  EXPECT_EQ(now(), replace_all(vendor, "@/old", goal.program));
  user_replaces("}}}", R"(}}, "debug": true})");
  take_out(docker_engine);
  EXPECT_EQ(now(), replace_all(vendor, "}}}", R"(}}, "debug": true})"));
}

TEST_F(DockerFile, ARuntimeThatWasUninstalledMeanwhileIsNotBroughtBack) {
  given(vendor);
  write("old", "");
  add(docker_engine);
  remove_tree(path("old"));
  take_out(docker_engine);
  EXPECT_EQ(now(), R"({"runtimes": {}})");
}

TEST_F(DockerFile, AnotherDefaultChangesOnlyWhenAskedAndComesBack) {
  const std::string other =
      R"({"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "n", "args": []}}})";
  given(other);
  add(docker_engine);
  EXPECT_EQ(merged_default(installed(docker_engine).layers), "nvidia");
  user_replaces("[]", "[1]");
  goal.make_default = true;
  add(docker_engine);
  EXPECT_EQ(merged_default(installed(docker_engine).layers), "ascend");
  user_replaces("[1]", "[1, 2]");
  take_out(docker_engine);
  EXPECT_EQ(now(), replace_all(other, "[]", "[1, 2]"));
}

TEST_F(DockerFile, ADeletedEarlierDefaultStaysDeleted) {
  given(R"({"default-runtime": "n", "runtimes": {"n": {"path": "n"}}})");
  goal.make_default = true;
  add(docker_engine);
  user_replaces(R"("n": {"path": "n"}, )", "");
  take_out(docker_engine);
  EXPECT_EQ(now(), R"({"runtimes": {}})");
}

TEST_F(DockerFile, WithoutARecordOnlyOurOwnEntryIsRemoved) {
  given(vendor);
  EXPECT_TRUE(take_out(docker_engine).files.empty());
  user_replaces("@/old", goal.program);
  take_out(docker_engine);
  EXPECT_EQ(now(), R"({"runtimes": {}})");
}

TEST_F(DockerFile, ABrokenFileStopsARemovalOnlyIfWeAreInIt) {
  given("{,");
  EXPECT_TRUE(take_out(docker_engine).files.empty());
  given(R"({"runtimes": {"ascend": {"path": "/usr/bin/vnpu-runtime"},)");
  EXPECT_THROW(take_out(docker_engine), Error);
}

TEST_F(DockerFile, WhatWouldStopTheDaemonIsRefused) {
  goal.make_default = true;
  daemon_arguments = {"dockerd", "--default-runtime=kata"};
  expect_refusal(docker_engine, "the service passes --default-runtime");
  daemon_arguments = {"dockerd", "--add-runtime", "kata=/bin/kata"};
  expect_refusal(docker_engine, "the service passes --add-runtime");
  daemon_arguments = {"dockerd", "--default-runtime", "ascend"};
  add(docker_engine);
  EXPECT_THAT(now(), testing::Not(testing::HasSubstr("default-runtime")));
  EXPECT_THAT([&] { take_out(docker_engine); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("would not start")));
  given(R"({"runtimes": {"runc": {"path": "runc"}}})");
  expect_refusal(docker_engine, "a runtime named 'runc'");
}

}  // namespace
}  // namespace vnpu::configure
