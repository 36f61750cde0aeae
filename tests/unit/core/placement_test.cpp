#include "core/decide/placement.hpp"

#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

// Eight chips, with `per_card` on a card and two on a NUMA node.
std::vector<Chip> eight_chips(const char* name, int per_card = 1) {
  std::vector<Chip> chips(8);
  for (int id = 0; id < 8; ++id)
    chips[id] = {.id = id, .card = id / per_card, .name = name, .numa_node = id / 2};
  return chips;
}

Topology two_groups() {
  return {.links = {{0, 1, true}, {1, 2, true}, {2, 3, true}, {4, 5, true}, {5, 6, true}, {6, 7, true}}};
}

std::vector<int> placed(const std::vector<int>& free, int count, const std::vector<Chip>& chips,
                        const Topology& topology, Placement placement = Placement::pack) {
  std::vector<Candidate> candidates(free.size());
  std::ranges::transform(free, candidates.begin(), [](int chip) { return Candidate{chip}; });
  return choose_chips(candidates, count, chips, topology, placement);
}

TEST(ChipPlacement, PrefersOneNumaNodeThenOneGroup) {
  EXPECT_THAT(placed({1, 2, 6, 7}, 2, eight_chips("910B3"), two_groups()), ElementsAre(6, 7));
  EXPECT_THAT(placed({1, 2, 7}, 2, eight_chips("910B3"), two_groups()), ElementsAre(1, 2));
}

TEST(ChipPlacement, PackingKeepsWholeGroupsFree) {
  EXPECT_THAT(placed({0, 1, 2, 3, 5, 6, 7}, 3, eight_chips("910B3"), two_groups()), ElementsAre(5, 6, 7));
  EXPECT_THAT(placed({0, 1, 2, 3, 5, 6, 7}, 3, eight_chips("910B3"), two_groups(), Placement::spread),
              ElementsAre(0, 1, 2));
}

TEST(ChipPlacement, CrossesGroupsOnlyWhereTheyCanTalk) {
  Topology topology = two_groups();
  EXPECT_THAT(placed({0, 4}, 2, eight_chips("910B3"), topology), IsEmpty());
  topology.links.push_back({0, 4, false});
  EXPECT_THAT(placed({0, 4}, 2, eight_chips("910B3"), topology), ElementsAre(0, 4));
}

TEST(ChipPlacement, WithoutATopologyCallUsesCardsOrTheTable) {
  EXPECT_THAT(placed({1, 4, 5}, 2, eight_chips("310P3", 2), {}), ElementsAre(4, 5));
  EXPECT_THAT(placed({1, 4, 7}, 3, eight_chips("310P3", 2), {}), ElementsAre(1, 4, 7));
  const std::vector<Chip> chips = eight_chips("910A");
  const Topology rings = with_known_links({}, chips, built_in_chip_table());
  EXPECT_THAT(placed({2, 3, 4, 5, 7}, 3, chips, rings), ElementsAre(4, 5, 7));
  EXPECT_EQ(placed({0, 1, 2, 3, 4, 5, 6, 7}, 8, chips, rings).size(), 8);
}

TEST(ChipTables, KeepTheReservesThatTheManualLists) {
  const ChipTable table = built_in_chip_table();
  const std::vector<std::pair<const char*, std::uint64_t>> reserves{
      {"910A", 9}, {"910B4", 9}, {"310B1", 9}, {"310", 14}, {"310P3", 5}, {"910B4-1", 5}, {"960", 5}};
  for (const auto& [name, percent] : reserves)
    EXPECT_EQ(table.usable_memory({.name = name, .memory_bytes = 100 * mib}), (100 - percent) * mib) << name;
}

TEST(ChipTables, MatchTheWholeName) {
  const ChipTable table = built_in_chip_table();
  const auto first_template = [&](const char* name, int aicore) {
    return table.find({.name = name, .aicore = aicore})->templates.at(0).name;
  };
  EXPECT_EQ(first_template("910B", 30), "vir02");
  EXPECT_EQ(first_template("910B4", 20), "vir05_1c_8g");
  EXPECT_EQ(first_template("910B4-1", 20), "vir05_1c_16g");
  EXPECT_EQ(first_template("Ascend910", 24), "vir06_1c_16g");
  EXPECT_EQ(table.find({.name = "960"}), nullptr);
}

}  // namespace
}  // namespace vnpu
