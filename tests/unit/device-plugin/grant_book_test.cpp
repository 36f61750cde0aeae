#include "device-plugin/model/grant_book.hpp"

#include "device-plugin/model/unused_grants.hpp"
#include "tests/unit/device-plugin/simulated_kubelet.hpp"

namespace vnpu::plugin {
namespace {

GrantBook::Time at_second(int second) { return GrantBook::Time(std::chrono::seconds(second)); }

const Grant answered{shares, {"gib-0", "gib-1"}, {0}};
const Grant recorded{shares, {"gib-0", "gib-1"}, {0}, "pod", "model"};
const Holding listed_holding{"default/pod", "model", shares, recorded.ids};

TEST(GrantBook, HoldsAnAnswerUntilKubeletRecordsItOrCannotHave) {
  GrantBook book;
  book.add(answered, at_second(0));
  book.read_checkpoint({}, {}, at_second(1));
  EXPECT_THAT(book.held(), ElementsAre(answered));
  book.read_checkpoint({recorded}, {}, at_second(1));
  EXPECT_THAT(book.held(), ElementsAre(recorded));
  book.read_checkpoint({}, {}, at_second(2));
  EXPECT_THAT(book.held(), IsEmpty());

  book.add(answered, at_second(10));
  book.read_checkpoint({}, {}, at_second(20));
  EXPECT_THAT(book.held(), IsEmpty());
}

TEST(GrantBook, EndsAGrantWhoseIdsKubeletCallsFreeBeforeTheCheckpointSaysSo) {
  GrantBook book;
  book.read_checkpoint({recorded}, {}, at_second(0));
  book.release(whole_chips, {"gib-1"}, at_second(0));
  EXPECT_THAT(book.held(), ElementsAre(recorded));
  book.release(shares, {"gib-1", "gib-2"}, at_second(0));
  book.add(answered, at_second(0));
  book.read_checkpoint({recorded}, {}, at_second(1));
  EXPECT_THAT(book.held(), ElementsAre(answered));
}

TEST(GrantBook, KnowsAnEndedPodsContainerUntilItHasStopped) {
  GrantBook book;
  const std::vector<Lease> leases{lease_of_pod("pod", {.id = 0, .memory_limit = 2 * gib})};
  book.read_checkpoint({recorded}, leases, at_second(0));
  book.read_checkpoint({}, leases, at_second(10));
  EXPECT_THAT(book.with_known_containers(), ElementsAre(recorded));
  book.read_checkpoint({}, {}, at_second(11));
  EXPECT_THAT(book.with_known_containers(), IsEmpty());
}

TEST(GrantBook, CountsAContainerThatRunsOnWithoutItsGrantLikeAnyOther) {
  GrantBook book;
  const std::vector<Lease> leases{lease_of_pod("pod", {.id = 0, .memory_limit = 2 * gib})};
  book.read_checkpoint({recorded}, leases, at_second(0));
  book.read_checkpoint({recorded}, leases, at_second(1000));
  book.read_checkpoint({}, leases, at_second(1030));
  EXPECT_THAT(book.with_known_containers(), ElementsAre(recorded));
  book.read_checkpoint({}, leases, at_second(1070));
  EXPECT_THAT(book.with_known_containers(), IsEmpty());
}

TEST(GrantBook, SuspectsOnlyPodsOfWhichNoContainerIsListed) {
  GrantBook book;
  const Grant init{shares, {"gib-0", "gib-1", "gib-2"}, {0}, "pod", "warm-up"};
  book.read_checkpoint({init, recorded, {shares, {"gib-7"}, {0}, "gone", "model"}}, {}, at_second(0));
  EXPECT_THAT(book.unlisted_pods({listed_holding}), ElementsAre("gone"));
}

TEST(UnusedGrants, AreReportedOnceAndOnlyIfTheContainerNeverStarted) {
  UnusedGrants unused;
  const std::vector<Holding> holdings{listed_holding,
                                      {"default/lost", "model", shares, {"gib-5"}},
                                      {"default/gpu", "model", "example.com/gpu", {"0"}}};
  EXPECT_THAT(unused.update(holdings, {lease_of_pod("pod", {.id = 0})}, at_second(0)), IsEmpty());
  EXPECT_THAT(unused.update(holdings, {}, at_second(60)),
              ElementsAre(HasSubstr("pod default/lost (model) holds 1")));
  EXPECT_THAT(unused.update(holdings, {}, at_second(120)), IsEmpty());
}

}  // namespace
}  // namespace vnpu::plugin
