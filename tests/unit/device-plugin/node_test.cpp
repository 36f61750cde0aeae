#include <random>

#include "tests/unit/device-plugin/simulated_kubelet.hpp"

namespace vnpu::plugin {
namespace {

using testing::Contains;
using testing::Key;
using testing::Pair;

const std::string two_shared = R"({"pools": {"dev": {"chips": "0-1", "mode": "shared"}}})";
const std::string two_sliced =
    R"({"pools": {"small": {"chips": "0-1", "mode": "sliced", "template": "vir05_1c_16g"}}})";

TEST(PluginResources, FollowThePools) {
  const Node node = node_with(8, R"({"allowed_devices": "0-6", "pools": {
      "a": {"chips": "0", "mode": "shared"}, "b": {"chips": "1", "mode": "shared"},
      "prod": {"chips": "2", "mode": "shared", "auto": false}, "any": {"chips": "3", "mode": "sliced"},
      "small": {"chips": "4", "mode": "sliced", "template": "vir05_1c_16g"}, "train": {"chips": "5", "mode": "exclusive"}}})");
  const NodeOffers result = offers_of(node);
  EXPECT_THAT(result.offers,
              ElementsAre(Key(whole_chips), Key(shares), Key("vnpu.ascend/prod.memory-gib"), Key(slices)));
  EXPECT_THAT(result.offers.at(whole_chips), ElementsAre(Device{"chip5", true, 1}, Device{"chip6", true, 1}));
  EXPECT_EQ(result.offers.at(shares).size(), 120);
  EXPECT_EQ(room_of(node, "vnpu.ascend/prod.memory-gib"), 60);
  EXPECT_EQ(room_of(node, slices), 4);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("the pool 'any' is not offered")));
}

TEST(PluginResources, HaveOnlyNamesThatKubernetesTakes) {
  for (const std::string& name : {std::string("_prod"), std::string(53, 'a')}) {
    const NodeOffers result = offers_of(
        node_with(2, R"({"pools": {")" + name + R"(": {"chips": 0, "mode": "shared", "auto": false}}})"));
    EXPECT_THAT(result.offers, ElementsAre(Key(whole_chips)));
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr("Kubernetes would refuse the name " + name)));
  }
}

TEST(PluginShares, OfferTheLargestThatFitsOneChip) {
  const struct {
    std::string config;
    std::vector<int> admitted;
    std::vector<int> chips;
    std::size_t room;
  } cases[] = {
      {"", {}, {}, 60},
      {"", {8, 8, 40}, {0, 0, 0}, 60},
      {"", {40, 40, 15}, {0, 1, 0}, 20},
      {"", {60, 60}, {0, 1}, 0},
      {R"("placement": "spread",)", {8, 8}, {0, 1}, 52},
      {R"("max_memory_share": 0.5,)", {32}, {0}, 32},
      {R"("overcommit": 2,)", {60, 50}, {0, 0}, 64},
  };
  for (const auto& one : cases) {
    Node node = node_with(2, "{" + one.config + two_shared.substr(1));
    std::vector<int> chips;
    for (const int size : one.admitted) chips.push_back(*admit(node, shares, size).grant.chips.begin());
    EXPECT_EQ(chips, one.chips) << one.config;
    EXPECT_EQ(room_of(node, shares), one.room) << one.config << testing::PrintToString(one.admitted);
  }
}

TEST(PluginShares, AreAnsweredWithVariablesThatTheCheckpointGivesBack) {
  Node node = node_with(2, two_shared);
  admit(node, shares, 55);
  const Answer answer = admit(node, shares, 8);
  EXPECT_THAT(answer.variables,
              ElementsAre(Pair("ASCEND_VISIBLE_DEVICES", "granted:1"), Pair("ASCEND_VNPU_MEMORY", "8Gi")));
  const std::vector<std::string> ids(answer.grant.ids.begin(), answer.grant.ids.end());
  EXPECT_THAT(grants_in({{"pod", "model", shares, ids, {.env = answer.variables}},
                         {"other", "model", "huawei.com/Ascend910", {"chip1"}, {}}}),
              ElementsAre(answer.grant));
}

TEST(PluginShares, NeverSpanTwoChipsWhateverIdsKubeletPicks) {
  Node node = node_with(2, two_shared);
  admit(node, shares, 40);
  admit(node, shares, 40);
  DeviceIds ids;
  for (int index = 200; index < 230; ++index) ids.insert(memory_device_id(index));
  EXPECT_THAT(refusal_of([&] { return allocate_ids(node, shares, ids); }),
              HasSubstr("cannot find a chip with room"));
}

TEST(PluginShares, CountOnceWhenTheirContainerRunsAndBesideOtherContainers) {
  Node node = node_with(1, R"({"pools": {"dev": {"chips": "0", "mode": "shared"}}})");
  node.host.facts->chips[0].state->shared = true;
  admit(node, shares, 8, "pod");
  std::vector<Lease>& live = node.host.tenancy.live;
  live = {lease_of_pod("pod", {.id = 0, .memory_limit = 8 * gib})};
  EXPECT_EQ(room_of(node, shares), 52);
  live.push_back({.id = "docker", .devices = {{.id = 0, .memory_limit = 11 * gib}}});
  EXPECT_EQ(room_of(node, shares), 41);
  live = {lease_of_pod("pod", {.id = 0, .memory_limit = 30 * gib})};  // Open mode let it take more.
  EXPECT_LE(room_of(node, shares), 30);
  live = {{.id = "docker", .devices = {{.id = 0}}}};
  EXPECT_EQ(room_of(node, shares), 0);
}

TEST(PluginShares, OfAnInitContainerPassToTheContainersAfterIt) {
  Node node = node_with(2, two_shared);
  admit(node, shares, 40, "other");
  const Grant small_init = admit(node, shares, 8).grant;
  EXPECT_THAT(admit(node, shares, 20, "pod", small_init.ids).grant.chips, ElementsAre(0));
  EXPECT_EQ(room_of(node, shares), 60);

  node = node_with(2, two_shared);
  admit(node, shares, 40, "other");
  const Grant init = admit(node, shares, 8).grant;
  EXPECT_THAT(admit(node, shares, 50, "pod", init.ids).grant.chips, ElementsAre(1));
  EXPECT_EQ(room_of(node, shares), 12);  // The init container's 8 GiB stay reserved on chip 0.
}

// The scheduler binds a burst of pods on one reading of the Kubernetes node, before kubelet admits the first.
TEST(PluginShares, AdmitEveryBurstThatTheSchedulerBindsAndOverbookNoChip) {
  std::mt19937 random(15);
  Node node = node_with(4, R"({"pools": {"dev": {"chips": "0-3", "mode": "shared"}}})");
  int admitted = 0;
  for (int burst = 0; burst < 40; ++burst) {
    std::size_t room = room_of(node, shares);
    for (std::size_t size = 1 + random() % 30; size <= room; room -= size, size = 1 + random() % 30)
      ASSERT_NO_THROW(admit(node, shares, size, std::to_string(++admitted)));
    std::map<int, std::size_t> booked;
    for (const Grant& grant : node.held) EXPECT_LE(booked[*grant.chips.begin()] += grant.ids.size(), 60);
    std::erase_if(node.held, [&](const Grant&) { return random() % 8 == 0; });
  }
  EXPECT_GT(admitted, 40);
}

TEST(PluginOffers, WithholdOnlyTheFreeIdsOfATroubledChip) {
  using Trouble = void (*)(Snapshot&);
  const std::pair<std::string, Trouble> troubles[] = {
      {"fan", [](Snapshot& host) { host.cordons[0] = host.cordons[1] = {.reason = "fan"}; }},
      {"not healthy",
       [](Snapshot& host) { host.facts->chips[0].state->health = host.facts->chips[1].state->health = 2; }},
      {"has not described", [](Snapshot& host) { host.facts.reset(); }},
      {"", [](Snapshot& host) { host.config.allowed_devices.emplace(); }},
  };
  for (const auto& [resource, config] :
       {std::pair{shares, two_shared}, {slices, two_sliced}, {whole_chips, "{}"}}) {
    for (const auto& [cause, trouble] : troubles) {
      Node node = node_with(2, config);
      const DeviceIds granted = admit(node, resource, 1).grant.ids;
      trouble(node.host);
      EXPECT_EQ(healthy_ids(node, resource), granted) << resource << " " << cause;
      if (!cause.empty()) {
        EXPECT_THAT(offers_of(node).notes, Contains(HasSubstr(cause))) << resource;
      }
    }
  }
}

TEST(PluginOffers, KeepAChipTakenWhenItMovesToAnotherPool) {
  Node node = node_with(2, two_sliced);
  admit(node, slices, 1);
  node.host.config = {};
  EXPECT_THAT(healthy_ids(node, whole_chips), ElementsAre("chip1"));
  EXPECT_EQ(healthy_ids(node, slices).size(), 1);
}

TEST(PluginSlices, ArePackedAndCountedBesideThoseOfOthers) {
  Node node = node_with(2, two_sliced);
  const Answer first = admit(node, slices, 1, "pod");
  EXPECT_THAT(first.variables, ElementsAre(Pair("ASCEND_VISIBLE_DEVICES", "granted:0"),
                                           Pair("ASCEND_VNPU_SPECS", "vir05_1c_16g")));
  EXPECT_THAT(admit(node, slices, 1, "second").grant.chips, ElementsAre(0));
  EXPECT_EQ(room_of(node, slices), 6);

  // The first pod's slice now exists, and so does a larger one that was made by hand on chip 1.
  node.host.tenancy.live = {lease_of_pod("pod", {.id = 100})};
  node.host.tenancy.live[0].slice = OwnedSlice{.id = 100, .template_name = "vir05_1c_16g"};
  node.host.nodes.slices = {100, 116};
  node.host.facts->chips[1].slices = {{{.id = 116, .template_name = "vir10_3c_32g"}}, 10, 4};
  EXPECT_EQ(room_of(node, slices), 4);
  node.host.facts->chips[0].slices = {{{.id = 100, .template_name = "vir05_1c_16g"}}, 15, 6};
  EXPECT_EQ(room_of(node, slices), 4);
}

TEST(PluginSlices, TwoInOneContainerAreRefusedAtItsStart) {
  Node node = node_with(2, two_sliced);
  EXPECT_THAT(admit(node, slices, 2).variables,
              ElementsAre(Pair("ASCEND_VISIBLE_DEVICES", testing::StartsWith("refused:it asks for 2"))));
}

TEST(PluginChips, AreChosenOnOneNumaNodeAndNotFromUnderDocker) {
  Node node = node_with(8, "{}");
  node.host.tenancy.live = {{.id = "docker", .devices = {{.id = 0}, {.id = 1}, {.id = 2}}}};
  EXPECT_THAT(admit(node, whole_chips, 2).variables,
              ElementsAre(Pair("ASCEND_VISIBLE_DEVICES", "granted:4,5")));
  EXPECT_EQ(room_of(node, whole_chips), 3);
  EXPECT_THAT(refusal_of([&] { return allocate_ids(node, whole_chips, {"chip1"}); }),
              HasSubstr("it is held by"));
  for (const DeviceIds& ids : {DeviceIds{}, {"chip9"}, {"gib-1"}, {"chipx"}, {"chip3-slice0"}})
    EXPECT_THAT(refusal_of([&] { return allocate_ids(node, whole_chips, ids); }), HasSubstr("no longer has"));
}

TEST(PluginChips, OfATwoDieCardComeInPairs) {
  Node node = node_with(6, "{}");
  for (auto& [id, facts] : node.host.facts->chips) {
    facts.chip->needs_other_die = true;
    facts.chip->card = node.host.facts->cards[id] = id / 2;
  }
  node.host.cordons[0] = {};
  EXPECT_EQ(room_of(node, whole_chips), 4);
  const std::set<int> pair = admit(node, whole_chips, 2).grant.chips;
  EXPECT_EQ(*pair.begin() / 2, *pair.rbegin() / 2);
  EXPECT_THAT(admit(node, whole_chips, 1).variables,
              ElementsAre(Pair(testing::_, HasSubstr("only in pairs"))));
  EXPECT_EQ(room_of(node, whole_chips), 0);
}

}  // namespace
}  // namespace vnpu::plugin
