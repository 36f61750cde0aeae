#include <gtest/gtest.h>

#include "cli/observe/find_lease.hpp"
#include "core/engine/container_name.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

const std::string first_id = "abcd" + std::string(60, '1');
const std::string second_id = "abcd" + std::string(60, '2');

TEST(EngineName, ComesFromTheDockerDirectoryThatTheHostnameIsMountedFrom) {
  const ScratchFolder root;
  const std::string directory = "containers/" + first_id;
  const Container container{.id = first_id, .mounts = {{.source = root / directory + "/hostname"}}};
  root.write(directory + "/config.v2.json", R"({"Config": {"Labels": {"Name": "label"}}, "Name": "/web"})");
  EXPECT_EQ(engine_name_of(container, "/bundle"), "web");
  root.write(directory + "/config.v2.json", R"({"Name": "/we)");
  EXPECT_EQ(engine_name_of(container, "/bundle"), "");
}

TEST(EngineName, ComesFromPodmansListBesideTheBundle) {
  const ScratchFolder root;
  root.write(
      "overlay-containers/containers.json",
      fmt::format(R"([{{"id":"{0}","names":["db"],"metadata":"{{\"id\":\"{1}\",\"names\":[\"x\"]}}"}},)"
                  R"({{"id":"{1}","names":["web"]}}])",
                  first_id, second_id));
  const auto name_of_id = [&](const std::string& id) {
    return engine_name_of({.id = id}, root / "overlay-containers/" + id + "/userdata");
  };
  EXPECT_EQ(name_of_id(first_id), "db");
  EXPECT_EQ(name_of_id(second_id), "web");
  EXPECT_EQ(name_of_id(std::string(64, '3')), "");
}

TEST(FindLease, TakesAWholeNameBeforeTheStartOfAnIdAndRefusesDoubt) {
  const ScratchFolder state;
  const LeaseStore store(state / "state");
  int added = 0;
  const auto add = [&](const std::string& container, const std::optional<Pod>& pod = {}, bool alive = true) {
    Lease lease{.id = std::string(31, '0') + std::to_string(++added),
                .holder = this_process_as_holder(),
                .devices = {{0}},
                .container = container,
                .pod = pod};
    lease.holder.is_container = true;
    if (!alive) lease.holder.process.boot_id = "earlier";
    store.write(lease);
  };
  add(first_id);
  add(second_id, Pod{"default", "demo", "uid", "main"});
  add("abcd1");
  add("ended", {}, false);
  const auto find = [&](const std::string& word) {
    return find_running_lease(store, word, "update").container;
  };

  EXPECT_EQ(find("abcd11"), first_id);
  EXPECT_EQ(find("abcd1"), "abcd1");
  for (const char* word : {"demo", "default/demo", "demo/main", "default/demo/main"})
    EXPECT_EQ(find(word), second_id);
  EXPECT_THAT(refusal_of([&] { return find("abcd"); }),
              HasSubstr("cannot update 'abcd': 2 containers match"));
  for (const char* word : {"ended", "abc", ""})
    EXPECT_THAT(refusal_of([&] { return find(word); }), HasSubstr("no running container"));
}

}  // namespace
}  // namespace vnpu
