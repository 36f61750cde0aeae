#include <fcntl.h>
#include <sys/xattr.h>

#include <filesystem>
#include <fstream>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/sharing/chip_time.hpp"
#include "core/sharing/slots.hpp"
#include "tests/unit/sharing/support.hpp"

namespace vnpu::model {
namespace {

using PlainPage = sharing_v1::Page<sharing_v1::PlainWord>;

// Each of these rewrites a neighbour's page, again and again.
struct Forgery {
  const char* name;
  void (*forge)(PlainPage& page, Nanos time, std::mt19937_64& random);
};

const std::array forgeries{Forgery{"always_busy_and_behind",
                                   [](PlainPage& page, Nanos time, std::mt19937_64&) {
                                     page.presence.virtual_time = INT64_MIN / 2;
                                     page.presence.turn_began = time;
                                     page.presence.busy_until.fill(time + 30 * second);
                                   }},
                           Forgery{"always_waiting_for_solitude",
                                   [](PlainPage& page, Nanos time, std::mt19937_64&) {
                                     page.presence.waiting_until = time + 100 * millisecond;
                                     page.presence.wants_solitude = 1;
                                     page.presence.tolerated_kernel = second;
                                   }},
                           Forgery{"racing_ahead",
                                   [](PlainPage& page, Nanos time, std::mt19937_64&) {
                                     page.presence.virtual_start = (time - 1000 * second) << 24;
                                     page.presence.busy_until.fill(time - millisecond);
                                   }},
                           Forgery{"claiming_all_past_time",
                                   [](PlainPage& page, Nanos time, std::mt19937_64&) {
                                     page.presence.virtual_time = INT64_MIN / 2;
                                     page.presence.busy_until.fill(time + second);
                                     page.spans.fill({time - second, time + second, 2 * second});
                                   }},
                           Forgery{"random_words", [](PlainPage& page, Nanos time, std::mt19937_64& random) {
                                     auto words =
                                         std::bit_cast<std::array<std::int64_t, sizeof page / 8>>(page);
                                     for (std::int64_t& word : std::span(words).subspan(1)) {
                                       const auto value = static_cast<std::int64_t>(random());
                                       word = value % 2 == 0 ? value : time + value % (50 * millisecond);
                                     }
                                     page = std::bit_cast<PlainPage>(words);
                                   }}};

class ForgedPage : public NeedsPrivateHost, public testing::WithParamInterface<Forgery> {};

TEST_P(ForgedPage, LeavesEveryNeighbourItsGuaranteedShare) {
  VirtualHost host;
  host.run({.weight = 200}, busy_with_kernels(50 * microsecond));
  host.run(equal_weight, busy_with_graphs(20 * microsecond, 500));
  const UniqueFd file(::open(slot_link(0, host.create(equal_weight).lease_id).c_str(), O_WRONLY));
  std::mt19937_64 random(3);
  std::array<double, 2> shares{};
  constexpr int rounds = 600;
  for (int round = -100; round < rounds; ++round) {
    PlainPage page{.presence = {.format = sharing_v1::page_magic}};
    GetParam().forge(page, host.machine().now, random);
    ASSERT_EQ(::pwrite(file.get(), &page, sizeof page, 0), sizeof page);
    const std::vector<double> latest = host.shares_over(5 * millisecond);
    for (std::size_t index = 0; index < shares.size() && round >= 0; ++index)
      shares[index] += latest[index] / rounds;
  }
  // The manual promises nine tenths of 50 and of 25.
  EXPECT_THAT(shares, testing::ElementsAre(testing::Gt(45), testing::Gt(22.5)));
}

INSTANTIATE_TEST_SUITE_P(, ForgedPage, testing::ValuesIn(forgeries),
                         [](const auto& each) { return each.param.name; });

using Slots = NeedsPrivateHost;

TEST_F(Slots, ATruncatedPageIsAnIdleNeighbourEvenToOneThatSleepsOnIt) {
  VirtualHost host;
  host.run(equal_weight, busy_with_kernels(millisecond));
  const VirtualContainer& neighbour = host.run({.weight = 10'000}, busy_with_kernels(millisecond));
  host.pass(100 * millisecond);
  host.kill(neighbour);
  std::filesystem::resize_file(slot_link(0, neighbour.lease_id), 0);
  EXPECT_GT(host.shares_over(second).front(), 99);
  EXPECT_FALSE(read_chip_time(0, neighbour.lease_id));
}

TEST_F(Slots, APageCannotGrowAndIsBlankAgainForItsNextContainer) {
  const PrivateHost host;
  PrivateHost::create_root("first", {{.weight = 1}});
  const std::string page = real_path(slot_link(0, "first")).value_or("");
  const std::string blank = read_file(page, 1 << 20).value_or("");
  std::ofstream(page) << std::string(1 << 20, 'x');
  EXPECT_LE(std::filesystem::file_size(page), 64 << 10);
  ASSERT_EQ(::chown(page.c_str(), 7, 7), 0);
  ASSERT_EQ(::chmod(page.c_str(), 0), 0);

  free_slots({.id = "first", .devices = {{}}});
  PrivateHost::create_root("second", {{.weight = 1}});

  EXPECT_EQ(real_path(slot_link(0, "second")), page);
  EXPECT_EQ(read_file(page, 1 << 20), blank);
  EXPECT_EQ(std::filesystem::status(page).permissions(), std::filesystem::perms(0666));
}

TEST_F(Slots, AFullChipRefusesUntilALeaseIsGone) {
  const PrivateHost host;
  const auto take = [](const std::string& lease_id) {
    make_directories("/run/containers/" + lease_id, 0700);
    take_slots("/run/containers/" + lease_id, {{.device = 3}}, "");
  };
  for (std::size_t index = 0; index < sharing_v1::max_slots; ++index) take(std::to_string(index));
  EXPECT_THAT([&] { take("late"); }, testing::ThrowsMessage<Error>(testing::HasSubstr("all its 128 places")));
  remove_tree("/run/containers/77");
  take("late");
  EXPECT_EQ(real_path(slot_link(3, "late")), sharing_directory(3) + "/77");
}

TEST_F(Slots, SharedFilesGetTheSelinuxLabelWithoutItsCategories) {
  const PrivateHost host;
  make_directories("/run/containers/one", 0700);
  take_slots("/run/containers/one", {{}}, "system_u:object_r:container_file_t:s0:c1,c2");
  for (const std::string& path : {sharing_directory(0), sharing_policy_file(0), slot_link(0, "one")}) {
    std::array<char, 100> label{};
    ASSERT_GT(::getxattr(path.c_str(), "security.selinux", label.data(), label.size()), 0);
    EXPECT_STREQ(label.data(), "system_u:object_r:container_file_t:s0");
  }
}

}  // namespace
}  // namespace vnpu::model
