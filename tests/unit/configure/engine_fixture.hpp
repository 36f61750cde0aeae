#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "cli/configure/changes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {

// An engine's files in a temporary folder. "@" in a file's text stands for that folder.
class EngineFiles : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(folder.data()), nullptr); }
  void TearDown() override { remove_tree(folder); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    make_directories(parent_path(path(name)), 0755);
    replace_file(path(name), replace_all(text, "@", folder), 0644);
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    return replace_all(read_file(path(name), max_engine_file_bytes).value_or("(absent)"), folder, "@");
  }

  [[nodiscard]] Installation installed(const Engine& engine) const {
    Installation installation = engine.inspect(path("config.toml"));
    installation.service = {.arguments = daemon_arguments};
    return installation;
  }

  Changes add(const Engine& engine) {
    const Installation installation = installed(engine);
    return made(changes_to_add(installation.layers, engine.propose(installation, goal), records));
  }

  Changes take_out(const Engine& engine) {
    return made(changes_to_remove(installed(engine), records, Reach::recorded_files_too));
  }

  void expect_refusal(const Engine& engine, const std::string& message) {
    EXPECT_THAT([&] { add(engine); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }

  std::string folder = testing::TempDir() + "vnpu-configure-XXXXXX";
  Goal goal{.program = "/usr/bin/vnpu-runtime"};
  std::vector<std::string> daemon_arguments;
  Records records;

 private:
  Changes made(Changes changes) {
    for (const FileChange& file : changes.files) {
      remove_tree(file.path);
      if (file.after) write(file.path.substr(folder.size() + 1), *file.after);
    }
    records = changes.records;
    return changes;
  }
};

}  // namespace vnpu::configure
