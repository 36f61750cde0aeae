#include "core/decide/decide.hpp"

#include "core/base/text.hpp"
#include "core/decide/idle_host.hpp"
#include "core/driver/ids.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

constexpr const char* small_slice = "vir05_1c_16g";

// Eight healthy 910B3 chips whose facts the driver has just given. Chip 0 is in share mode.
Snapshot eight_chip_host(std::string_view config = "{}") {
  Snapshot host{.config = parse_config(config),
                .nodes = {.names = {"davinci_manager", "hisi_hdc"}, .chips = {0, 1, 2, 3, 4, 5, 6, 7}},
                .facts = DriverFacts{.table = built_in_chip_table()},
                .seconds_since_boot = 1000};
  DriverFacts& facts = host.facts.value();
  facts.topology = {.chips = host.nodes.chips};
  for (const int id : host.nodes.chips) {
    facts.cards[id] = id;
    facts.chips[id] = {.chip = Chip{.id = id, .card = id, .name = "910B3", .memory_bytes = 64 * gib},
                       .state = ChipState{.chip = id, .health = 0, .shared = id == 0},
                       .slices = ChipSlices{.free_aicore = 20, .free_aicpu = 4},
                       .confirmed = true};
  }
  return host;
}

ChipFacts& facts_of_chip(Snapshot& host, int chip) { return host.facts.value().chips[chip]; }

Lease& add_tenant(Snapshot& host, const char* name, GrantedDevice device) {
  return host.tenancy.live.emplace_back(Lease{.id = name, .devices = {std::move(device)}, .container = name});
}

OwnedSlice add_slice(Snapshot& host, int id) {
  ChipSlices& listed = facts_of_chip(host, chip_of(id)).slices.value();
  listed.slices.push_back({.id = id, .template_name = small_slice});
  listed.free_aicore -= 5;
  listed.free_aicpu -= 1;
  host.nodes.slices.push_back(id);
  return {.id = id, .template_name = small_slice, .node_boot_id = "this boot"};
}

Leftover& add_leftover(Snapshot& host, int id) {
  const OwnedSlice slice = add_slice(host, id);
  return host.tenancy.leftovers.emplace_back(Leftover{
      {.id = fmt::format("old{}", id), .devices = {{.id = id}}, .slice = slice, .container = "old"}, slice});
}

// A request is written as "D=0 M=8Gi", with T, C, W, R and P for template, compute, weight, priority and
// pool.
Request request_in(std::string_view text) {
  const std::map<char, const char*> names{
      {'D', devices_variable}, {'T', template_variable}, {'M', memory_variable}, {'C', compute_variable},
      {'W', weight_variable},  {'R', priority_variable}, {'P', pool_variable}};
  Container container;
  for (const std::string_view word : split(text, " ")) container.env[names.at(word[0])] = word.substr(2);
  return parse_request(container);
}

std::string verdict_text(const Verdict& verdict) {
  if (const auto* refusal = std::get_if<Refusal>(&verdict))
    return fmt::format("{}: {}", name_of(refusal->kind), refusal->line());
  if (const auto* question = std::get_if<Question>(&verdict)) {
    const std::array topics{"stored facts", "late chips", "reports", "slices", "links", "every lease"};
    return fmt::format("asks {}{} {}", question->essential ? "" : "briefly ", topics.at(question->topic),
                       join(question->chips, ","));
  }
  const auto& decision = std::get<Decision>(verdict);
  std::string text = describe_devices(decision.devices, decision.new_template);
  if (!decision.leftovers_to_free.empty()) text += ", after freeing " + join(decision.leftovers_to_free);
  if (!decision.chips_to_share.empty()) text += ", after sharing " + join(decision.chips_to_share);
  return text + ".";
}

struct DecisionRow {
  const char* request;
  const char* begins;
  const char* contains = "";
};

void expect_verdicts(const Snapshot& host, const std::vector<DecisionRow>& rows,
                     const Requester& requester = {}) {
  for (const DecisionRow& row : rows) {
    EXPECT_THAT(verdict_text(decide(request_in(row.request), requester, host)),
                testing::AllOf(testing::StartsWith(row.begins), HasSubstr(row.contains)))
        << row.request;
  }
}

TEST(Decide, GivesWhatFitsAndRefusesTheRestWithItsKind) {
  Snapshot host = eight_chip_host(R"({"allowed_devices": "0-6"})");
  add_tenant(host, "web", {.id = 0, .memory_limit = 40 * gib, .compute_percent = 60});
  add_tenant(host, "train", {.id = 1});
  add_tenant(host, "part", {.id = 132}).slice = add_slice(host, 132);
  expect_verdicts(host,
                  {
                      {"D=3,4", "chips 3, 4."},
                      {"D=auto", "chip 3."},
                      {"D=auto:3", "chips 3, 4, 5."},
                      {"D=auto M=8Gi", "chip 0 with 8 GiB."},
                      {"D=auto M=30Gi", "chip 3 with 30 GiB."},
                      {"D=3 M=50%", "chip 3 with 31129 MiB."},
                      {"D=3 R=high", "chip 3 with weight 100 and high priority."},
                      {"D=auto T=vir05_1c_16g", "slice 133 (vir05_1c_16g) of chip 2."},
                      {"D=0 M=24Gi", "no_room", "21299 MiB of its 62259 MiB is left beside container web"},
                      {"D=0 C=50", "no_room", "40% is left"},
                      {"D=1 M=1Gi", "no_room", "container train holds it, and it is not in share mode"},
                      {"D=1 T=auto", "no_room", "container train holds the chip itself"},
                      {"D=2", "no_room", "divided into slice 132 (container part)"},
                      {"D=132", "no_room", "container part holds it"},
                      {"D=auto:5", "no_room", "only 4 can take the request"},
                      {"D=3 M=62Gi", "bad_request", "programs can have 62259 MiB of its 64 GiB"},
                      {"D=3 M=65Gi", "bad_request", "the chip has 64 GiB"},
                      {"D=3 T=vir02", "bad_request", "has the templates"},
                      {"D=9", "bad_request", "this host has chips 0, 1"},
                      {"D=7", "not_allowed", "allowed_devices"},
                  });
}

TEST(Decide, GivesOnlyWholeChipsToARestoredOrRootlessContainer) {
  Snapshot host = eight_chip_host();
  add_slice(host, 212);
  for (const char* request : {"D=1 T=auto", "D=212", "D=1 M=1Gi", "D=1 C=20", "D=1 W=20", "D=1 R=low"}) {
    expect_verdicts(host, {{request, "bad_request", "a checkpoint does not hold"}}, {.restoring = true});
    expect_verdicts(host, {{request, "not_allowed", "to a rootless container"}}, {.rootless = true});
  }
  host = eight_chip_host();
  expect_verdicts(host, {{"D=1", "chip 1."}, {"D=auto", "chip 1."}}, {.restoring = true});
  expect_verdicts(host, {{"D=all", "chips 0, 1"}, {"D=auto", "not_allowed"}}, {.rootless = true});
  Request scheduled = request_in("D=1");
  scheduled.from_annotation_of_pod = true;
  EXPECT_THAT(verdict_text(decide(scheduled, {.rootless = true}, host)),
              HasSubstr("to a rootless container"));
}

TEST(Decide, AutoPutsNoLimitOnAChipThatIsHeldWhole) {
  Snapshot host = eight_chip_host();
  add_tenant(host, "train", {.id = 0});
  expect_verdicts(host, {{"D=auto M=1Gi", "chip 1 with"}, {"D=0 M=1Gi", "chip 0 with"}});
}

TEST(Decide, AutoPutsASliceOnTheChipWithTheMostSlices) {
  Snapshot host = eight_chip_host();
  for (const int id : {116, 132, 133}) add_tenant(host, "part", {.id = id}).slice = add_slice(host, id);
  expect_verdicts(host, {{"D=auto T=auto", "slice 134"}});
}

TEST(Decide, AutoTakesTheChipsThatAPrivilegedContainerNamesLast) {
  Snapshot host = eight_chip_host(R"({"allowed_devices": "1-2"})");
  add_tenant(host, "agent", {.id = 1}).privileged = true;
  expect_verdicts(host, {{"D=auto", "chip 2."}, {"D=auto:2", "chips 1, 2."}});
}

TEST(Decide, OvercommitGivesTheWholeChipsSumBack) {
  Snapshot host = eight_chip_host(R"({"overcommit": 1.06})");
  add_tenant(host, "a", {.id = 0, .memory_limit = 48 * gib});
  expect_verdicts(host, {{"D=0 M=16Gi", "chip 0 with 16 GiB."}, {"D=0 M=17Gi", "no_room"}});
}

TEST(Decide, KnowsHowManyContainersCanShareAChipsTime) {
  Snapshot host = eight_chip_host();
  for (int tenant = 0; tenant < 128; ++tenant)
    add_tenant(host, "a", {.id = 0, .memory_limit = mib, .weight = 100});
  expect_verdicts(
      host,
      {{"D=0 W=100", "no_room", "128 containers"}, {"D=auto W=100", "chip 1"}, {"D=0 M=1Gi", "chip 0"}});
}

TEST(Decide, OnlyASchedulersLimitsMayAddUpToMoreThanTheChip) {
  Snapshot host = eight_chip_host();
  add_tenant(host, "a", {.id = 0, .memory_limit = 40 * gib, .compute_percent = 60});
  Request request = request_in("D=0 M=40Gi C=60");
  request.memory_by_scheduler = true;
  EXPECT_THAT(verdict_text(decide(request, {}, host)), HasSubstr("40% is left"));
  request.compute_by_scheduler = true;
  EXPECT_EQ(verdict_text(decide(request, {}, host)), "chip 0 with 40 GiB and 60% of the time.");
}

TEST(Decide, AQuotaThatNoSchedulerHasPlacedCountsInTheSum) {
  Snapshot host = eight_chip_host(R"({"pools": {"dev": {"chips": "0-7", "mode": "shared"}}})");
  add_tenant(host, "a", {.id = 0, .memory_limit = 40 * gib});
  const auto verdict = [&](const char* devices, const std::optional<Pod>& pod) {
    const Request request = parse_request({.env = {{devices_variable, devices}, {quota_variable, "40960"}}});
    return verdict_text(decide(request, {.pod = pod}, host));
  };
  EXPECT_THAT(verdict("auto", std::nullopt), testing::StartsWith("chip 1 with 40 GiB"));
  EXPECT_THAT(verdict("auto", Pod()), testing::StartsWith("chip 1 with 40 GiB"));
  EXPECT_THAT(verdict("0", std::nullopt), testing::StartsWith("no_room"));
  EXPECT_EQ(verdict("0", Pod()), "chip 0 with 40 GiB.");
}

TEST(Decide, PodsWithoutAUidAreToldApartByName) {
  Snapshot host = eight_chip_host();
  Lease& first = add_tenant(host, "a", {.id = 0});
  first.scheduled = true;
  first.pod = Pod{"default", "one", "", "a"};
  Request request = request_in("D=0");
  request.from_annotation_of_pod = true;
  EXPECT_EQ(verdict_text(decide(request, {.pod = Pod{"default", "two", "", "b"}}, host)), "chip 0.");
  EXPECT_THAT(verdict_text(decide(request, {.pod = Pod{"default", "one", "", "b"}}, host)),
              HasSubstr("has taken it"));
}

TEST(Decide, AsksOnlyForTheFactsThatARequestNeeds) {
  Snapshot host = eight_chip_host();
  add_tenant(host, "a", {.id = 0, .memory_limit = gib});
  host.facts.value().topology.reset();
  expect_verdicts(host, {{"D=auto", "chip 1."}, {"D=auto:2", "asks briefly links 0,1,2,3,4,5,6,7"}});
  for (auto& [id, facts] : host.facts.value().chips) facts = {.chip = facts.chip};
  expect_verdicts(host, {{"D=1 M=1Gi", "chip 1 with 1 GiB."},
                         {"D=0 M=1Gi", "asks reports 0"},
                         {"D=1 M=65Gi", "asks reports 1"},
                         {"D=1 T=auto", "asks slices 1"},
                         {"D=auto", "asks briefly reports 1,2,3,4,5,6,7"},
                         {"D=9", "bad_request"}});
  host.facts.reset();
  expect_verdicts(host, {{"D=0-7", "chips 0, 1"}, {"D=all", "chips 0, 1"}, {"D=1 C=20", "chip 1 with 20%"}});
}

TEST(Decide, FreesLeftoversOnlyWhereItMust) {
  Snapshot host = eight_chip_host(R"({"allowed_devices": "1-2"})");
  add_leftover(host, 116);
  expect_verdicts(host, {{"D=1", "chip 1, after freeing old116."},
                         {"D=1 T=vir05_1c_16g", "slice 116 (vir05_1c_16g) of chip 1, after freeing old116."},
                         {"D=auto", "chip 2."},
                         {"D=auto T=vir05_1c_16g", "slice 117 (vir05_1c_16g) of chip 1."},
                         {"D=auto:2", "chips 1, 2, after freeing old116."},
                         {"D=116", "bad_request", "ends with it"}});
  host.tenancy.leftovers[0].call_may_land = true;
  expect_verdicts(host, {{"D=1", "no_room", "may still take effect"},
                         {"D=1 T=vir05_1c_16g", "slice 117 (vir05_1c_16g) of chip 1."},
                         {"D=auto T=vir05_1c_16g", "slice 132"}});
}

TEST(Decide, AnUnansweredDestroyKeepsItsIdAndAnUnansweredCreateItsCoresToo) {
  Snapshot host = eight_chip_host();
  for (const int id : {116, 117, 118, 119}) add_leftover(host, id).call_may_land = true;
  host.nodes.slices.clear();
  host.facts = eight_chip_host().facts;
  expect_verdicts(host, {{"D=1 T=vir05_1c_16g", "slice 120"}, {"D=1", "no_room"}});
  for (Leftover& leftover : host.tenancy.leftovers) leftover.slice.node_boot_id.clear();
  expect_verdicts(host, {{"D=1 T=vir05_1c_16g", "no_room"}});
}

TEST(Decide, CountsSlicesThatOtherStartsAreStillMaking) {
  Snapshot host = eight_chip_host();
  const auto begin_making = [&](int id, std::uint64_t seconds_ago) {
    Lease& lease = add_tenant(host, "burst", {.id = id});
    lease.automatic = true;
    lease.slice = {
        .id = id, .template_name = small_slice, .pending = PendingCall{.settles_at = 1121 - seconds_ago}};
  };
  for (const int id : {116, 117, 118}) begin_making(id, 0);
  expect_verdicts(host, {{"D=auto T=vir05_1c_16g", "slice 119"}, {"D=1 T=vir10_3c_32g", "no_room"}});
  host.config.placement = Placement::spread;
  expect_verdicts(host, {{"D=auto T=vir05_1c_16g", "slice 132"}});
  host = eight_chip_host();
  begin_making(116, 20);
  expect_verdicts(host, {{"D=auto T=vir05_1c_16g", "slice 132"}, {"D=1 T=vir05_1c_16g", "slice 117"}});
}

TEST(Decide, WaitsOnlyForLateChipsThatItNeeds) {
  Snapshot host = eight_chip_host();
  host.nodes.chips = {0, 1};
  host.missing_chips = {2, 3};
  host.missing_chips_may_come = true;
  expect_verdicts(host, {{"D=all", "asks late chips 2,3"},
                         {"D=3", "asks late chips 3"},
                         {"D=auto:3", "asks late chips 2,3"},
                         {"D=1", "chip 1."},
                         {"D=auto", "chip 1."},
                         {"D=9", "bad_request"}});
  expect_verdicts(host, {{"D=auto", "asks late chips 3"}}, {.previous_chips = {3}});
  host.missing_chips_may_come = false;
  expect_verdicts(host, {{"D=all", "chips 0, 1."}, {"D=3", "host_fault", "has not made /dev/davinci3"}});
}

TEST(Decide, KeepsTheDiesOfACardTogether) {
  Snapshot host = eight_chip_host();
  host.has_two_die_driver = true;
  for (auto& [id, facts] : host.facts.value().chips) {
    host.facts.value().cards[id] = facts.chip.value().card = id / 2;
    facts.chip.value().needs_other_die = true;
  }
  expect_verdicts(host, {{"D=2", "bad_request", "cannot attach chip 2 without chip 3"},
                         {"D=1,2,3 M=1Gi", "bad_request", "chip 1 without chip 0"},
                         {"D=2 T=auto", "slice 132"},
                         {"D=auto", "chips 2, 3."}});
  expect_verdicts(host, {{"D=2", "chip 2."}}, {.privileged = true});
  expect_verdicts(host, {{"D=2", "chip 2."}}, {.rootless = true});
  host.facts.reset();
  expect_verdicts(host, {{"D=2,3", "chips 2, 3."}, {"D=2", "asks stored facts"}});
}

TEST(Decide, APrivilegedContainerThatIsNotRootClaimsEveryChip) {
  Snapshot host = eight_chip_host();
  Lease& agent = add_tenant(host, "agent", {.id = 7});
  agent.privileged = agent.claims_every_chip = true;
  expect_verdicts(host, {{"D=1 M=1Gi", "no_room", "container agent holds it"}, {"D=auto", "chip 0."}});
}

constexpr std::string_view pool_layout = R"({"pools": {
    "prod":  {"chips": "0",   "mode": "shared", "auto": false, "weight": 100},
    "dev":   {"chips": "1-2", "mode": "shared", "max_priority": "normal"},
    "small": {"chips": "3",   "mode": "sliced", "template": "vir05_1c_16g"},
    "train": {"chips": "4-7", "mode": "exclusive"}}})";

TEST(Pools, SendEachRequestToThePoolThatSuitsIt) {
  Snapshot host = eight_chip_host(pool_layout);
  add_tenant(host, "job", {.id = 4});
  expect_verdicts(
      host, {
                {"D=auto", "chip 5."},
                {"D=auto M=8Gi", "chip 1 with 8 GiB, after sharing 1."},
                {"D=auto M=8Gi P=PROD", "chip 0 with 8 GiB and weight 100."},
                {"D=0 M=8Gi W=300 R=high", "chip 0 with 8 GiB and weight 300 and high priority."},
                {"D=auto T=auto", "slice 148 (vir05_1c_16g) of chip 3."},
                {"D=auto M=8Gi P=train", "chip 5 with 8 GiB."},
                {"D=all M=1Gi P=dev", "chips 1, 2 with 1 GiB each"},
                {"D=4", "no_room",
                 "the exclusive pool 'train', where a chip serves one container, and container job holds it"},
                {"D=1", "not_allowed",
                 "the shared pool 'dev', where every container needs a memory limit; set ASCEND_VNPU_MEMORY"},
                {"D=auto P=dev", "not_allowed", "needs a memory limit"},
                {"D=auto C=20", "not_allowed", "needs a memory limit"},
                {"D=1 M=1Gi R=high", "not_allowed", R"("max_priority" is normal)"},
                {"D=auto M=1Gi R=high", "not_allowed", R"("max_priority" is normal)"},
                {"D=3", "not_allowed", "gives only slices; set ASCEND_VNPU_SPECS=vir05_1c_16g"},
                {"D=3 T=vir10_3c_32g", "not_allowed", "gives only vir05_1c_16g slices"},
                {"D=auto T=auto M=20Gi", "not_allowed", "gives only vir05_1c_16g slices"},
                {"D=5 T=auto", "not_allowed", "gives no slices"},
                {"D=5 P=dev", "bad_request", "the pool 'dev' has chips 1, 2"},
                {"D=auto P=test", "bad_request", "this host has the pools dev, prod, small, train"},
            });
  expect_verdicts(host, {{"D=all", "chips 0, 1, 2, 3, 4, 5, 6, 7."}}, {.privileged = true});
}

TEST(Pools, AChipThatTheHostNeverHadIsAMistakeInThatPoolAlone) {
  const Snapshot host = eight_chip_host(R"({"pools": {"a": {"chips": "6-9", "mode": "exclusive"}}})");
  expect_verdicts(host, {{"D=6", "host_fault", "it names chip 8"},
                         {"D=auto", "host_fault", "pools.a.chips"},
                         {"D=1", "chip 1."}});
}

TEST(Pools, APoolWithoutAnyOfItsChipsSaysWhichIsMissing) {
  Snapshot host = eight_chip_host(pool_layout);
  host.nodes.chips = {4, 5, 6, 7};
  host.missing_chips = {0, 1, 2};
  expect_verdicts(host, {{"D=auto M=1Gi P=prod", "host_fault", "has not made /dev/davinci0"},
                         {"D=all M=1Gi P=prod", "host_fault", "has not made /dev/davinci0"},
                         {"D=auto M=1Gi", "host_fault", "has not made /dev/davinci1"},
                         {"D=all P=small", "host_fault", "it names chip 3"}});
}

TEST(Pools, ATemplateThatTheChipLacksIsAMistakeInThePool) {
  const Snapshot host =
      eight_chip_host(R"({"pools": {"a": {"chips": "all", "mode": "sliced", "template": "vir02"}}})");
  expect_verdicts(host, {{"D=auto T=auto", "host_fault", "pools.a.template"},
                         {"D=1 T=auto", "host_fault", "a 910B3 has vir05_1c_16g"}});
}

TEST(Pools, MistakesInTheLayoutAreNamed) {
  const std::vector<std::pair<const char*, const char*>> rows{
      {R"("a": {"chips": "0-2", "mode": "shared"}, "b": {"chips": 2, "mode": "sliced"})",
       "chip 2 is in the pools 'a' and 'b'"},
      {R"("a": {"chips": "all", "mode": "shared"}, "b": {"chips": 2, "mode": "sliced"})",
       "chip 2 is in the pools"},
      {R"("a": {"chips": 0, "mode": "shared"}, "A": {"chips": 2, "mode": "sliced"})",
       "two pools are named 'a'"},
      {R"("a": {"chip": 0, "mode": "shared"})", R"('pools.a.chip' is not a key; did you mean "chips"?)"},
      {R"("a": {"chips": 0, "mode": "shared"}, "a": {"chips": 1, "mode": "shared"})",
       "the key 'pools.a' twice"},
      {R"("a": {"chips": 0, "chips": 1, "mode": "shared"})", "the key 'pools.a.chips' twice"},
      {R"("a": {"chips": 0, "mode": "shared"}}, "pools": {)", "the key 'pools' twice"},
      {R"("team a": {"chips": 0, "mode": "shared"})", "use up to 63 English letters"},
      {R"("a": {"chips": "0 1", "mode": "shared"})", R"(write chip ids such as "0-3,6", or "all")"},
      {R"("a": {"chips": 0})", R"("pools.a.mode" is missing)"},
      {R"("a": {"mode": "shared"})", R"("pools.a.chips" is missing)"},
      {R"("a": {"chips": 0, "mode": "split"})", R"("exclusive" or "shared" or "sliced")"},
      {R"("a": {"chips": 100, "mode": "shared"})", "chip ids"},
      {R"("a": {"chips": 0, "mode": "shared", "weight": 0})", "pools.a.weight"},
      {R"("a": {"chips": 0, "mode": "shared", "max_priority": "top"})", "pools.a.max_priority"},
      {R"("a": {"chips": 0, "mode": "shared", "template": "vir02"})",
       R"(the shared pool 'a' has "template")"},
      {R"("a": "0-3")", "an object in { }"},
      {R"("a": {"chips": [0, "2-3"], "mode": "Shared", "weight": "200", "max_priority": "LOW"})", "accepted"},
  };
  for (const auto& [pools, expected] : rows) {
    const std::string text = fmt::format(R"({{"pools": {{{}}}}})", pools);
    EXPECT_THAT(refusal_of([&] { return parse_config(text); }), HasSubstr(expected)) << pools;
  }
}

TEST(Cordons, KeepNewContainersAwayAndHarmNoOther) {
  Snapshot host = eight_chip_host();
  host.cordons[1] = {"fan"};
  add_tenant(host, "web", {.id = 1, .memory_limit = gib});
  expect_verdicts(host, {{"D=1", "not_allowed", "it is cordoned (fan)"},
                         {"D=1 T=auto", "not_allowed", "cordoned"},
                         {"D=all", "not_allowed", "cordoned"},
                         {"D=auto", "chip 2."}});
  expect_verdicts(host, {{"D=1 M=2Gi", "chip 1 with 2 GiB."}}, {.running_lease = "web"});
  host.tenancy = {};
  expect_verdicts(host, {{"D=granted:1", "chip 1."}}, {.pod = Pod()});
  expect_verdicts(host, {{"D=granted:1", "not_allowed"}});
}

TEST(Decide, RefusesAGrantedWholeChipThatAnotherContainerHasTaken) {
  Snapshot host = eight_chip_host();
  add_tenant(host, "a", {.id = 0, .memory_limit = gib});
  add_tenant(host, "b", {.id = 1});
  expect_verdicts(host,
                  {{"D=granted:1,2", "no_room", "container b holds it"},
                   {"D=granted:0 W=200", "no_room", "container a holds it"},
                   {"D=granted:0 M=8Gi", "chip 0 with 8 GiB."},
                   {"D=1", "chip 1."}},
                  {.pod = Pod()});
}

TEST(Decide, GivesARestartedContainerItsChipsBackWhenTheyAreFree) {
  Snapshot host = eight_chip_host();
  expect_verdicts(host,
                  {{"D=auto", "chip 5."}, {"D=auto M=1Gi", "chip 5 with"}, {"D=auto T=auto", "slice 180"}},
                  {.previous_chips = {5}});
  expect_verdicts(host, {{"D=auto:2", "chips 3, 6."}}, {.previous_chips = {3, 6}});
  add_tenant(host, "other", {.id = 5});
  expect_verdicts(host, {{"D=auto", "chip 1."}}, {.previous_chips = {5}});
}

TEST(Decide, LetsARunningContainerLowerALimitOnAnOverbookedChip) {
  Snapshot host = eight_chip_host(pool_layout);
  add_tenant(host, "a", {.id = 1, .memory_limit = 32 * gib});
  add_tenant(host, "b", {.id = 1, .memory_limit = 32 * gib});
  expect_verdicts(host,
                  {{"D=1 M=31Gi", "chip 1 with 31 GiB."},
                   {"D=1 M=33Gi", "no_room", "left beside container b"},
                   {"D=1 M=32Gi R=high", "not_allowed", "max_priority"}},
                  {.running_lease = "a"});
}

TEST(IdleHost, RefusesOnlyWhatCanNeverBeGranted) {
  Snapshot host = eight_chip_host(pool_layout);
  host.cordons[5] = {};
  add_tenant(host, "job", {.id = 4});
  facts_of_chip(host, 6).state.value().health = 2;
  for (const int id : {148, 149, 150, 151}) add_tenant(host, "part", {.id = id}).slice = add_slice(host, id);
  const auto when_idle = [&](const char* text) {
    const Request request = request_in(text);
    EXPECT_TRUE(std::holds_alternative<Refusal>(decide(request, {}, host))) << text;
    return std::holds_alternative<Decision>(decide(request, {}, as_idle_host(host, request)));
  };
  for (const char* later : {"D=4", "D=5", "D=auto:4", "D=auto T=auto"})
    EXPECT_TRUE(when_idle(later)) << later;
  for (const char* never : {"D=auto:5", "D=1", "D=auto M=63Gi", "D=9"})
    EXPECT_FALSE(when_idle(never)) << never;
}

}  // namespace
}  // namespace vnpu
