#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include "abi/container_layout.hpp"
#include "abi/ledger_format.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t ledger_size = sizeof(limiter::ledger_v1::Contents);

void overwrite(const std::string& path, std::size_t offset, const std::string& bytes) {
  std::fstream(path, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(offset)) << bytes;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, 0);
  std::ranges::generate(bytes,
                        [random = std::minstd_rand(5)]() mutable { return static_cast<char>(random()); });
  return bytes;
}

void replace_with_copy(const std::string& path) {
  fs::copy_file(path, path + ".copy");
  fs::rename(path + ".copy", path);
}

struct Harm {
  const char* name;
  void (*apply)(const std::string& path);
};

const std::array harms = {
    Harm{"deleted", [](const std::string& path) { fs::remove(path); }},
    Harm{"emptied", [](const std::string& path) { fs::resize_file(path, 0); }},
    Harm{"halved", [](const std::string& path) { fs::resize_file(path, ledger_size / 2); }},
    Harm{"zeroed", [](const std::string& path) { overwrite(path, 0, std::string(ledger_size, 0)); }},
    Harm{"all_ones", [](const std::string& path) { overwrite(path, 0, std::string(ledger_size, '\xff')); }},
    Harm{"random", [](const std::string& path) { overwrite(path, 0, random_bytes(ledger_size)); }},
    Harm{"header_zeroed", [](const std::string& path) { overwrite(path, 0, std::string(page, 0)); }},
    Harm{"one_share_zeroed", [](const std::string& path) { overwrite(path, page, std::string(8, 0)); }},
    Harm{"replaced_by_a_copy", replace_with_copy},
    Harm{"replaced_by_a_fifo", [](const std::string& path) { fs::remove(path), mkfifo(path.c_str(), 0666); }},
    Harm{"replaced_by_a_link",
         [](const std::string& path) { fs::remove(path), fs::create_symlink("/x", path); }},
};

class DamagedLedger : public MemoryTest, public testing::WithParamInterface<Harm> {};

TEST_P(DamagedLedger, NeverLiftsTheLimitAndHealsOnceItsUsersHaveGone) {
  Program holder(root);
  Program sibling(root);
  void* block = holder.allocates(6 * gib);
  ASSERT_TRUE(sibling.allocates(gib));

  GetParam().apply(ledger_path());

  {
    Program newcomer(root);
    EXPECT_FALSE(newcomer.allocates(2 * gib));
    EXPECT_EQ(newcomer.sees_free(), 0);
    EXPECT_THAT(newcomer.standard_error(), testing::HasSubstr("/.vnpu/ledger"));
  }
  EXPECT_FALSE(sibling.allocates(2 * gib));
  EXPECT_FALSE(holder.allocates(2 * gib));
  EXPECT_EQ(holder.frees(block), hal::ok);

  holder.kill();
  sibling.kill();
  EXPECT_TRUE(Program(root).allocates(8 * gib));
}

INSTANTIATE_TEST_SUITE_P(, DamagedLedger, testing::ValuesIn(harms),
                         [](const auto& harm) { return harm.param.name; });

using MemoryLedger = MemoryTest;

TEST_F(MemoryLedger, ThatIsDeletedStillServesThoseWhoHaveItWithinTheLimit) {
  Program holder(root);
  Program sibling(root);
  ASSERT_TRUE(holder.allocates(6 * gib));
  ASSERT_TRUE(sibling.allocates(page));
  fs::remove(ledger_path());
  EXPECT_TRUE(sibling.allocates(2 * gib - page));
  EXPECT_FALSE(holder.allocates(page));
}

TEST_F(MemoryLedger, HasAccountsFor64Chips) {
  Program program(root);
  ASSERT_TRUE(program.allocates(page));
  const UniqueFd file(open(ledger_path().c_str(), O_RDWR));
  auto* ledger = static_cast<limiter::ledger_v1::Contents*>(
      mmap(nullptr, ledger_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
  std::size_t account = 0;
  for (std::uint32_t chip = 100; chip < 162; ++chip) std::ignore = ledger->devices.find_or_add(chip, account);
  munmap(ledger, ledger_size);
  EXPECT_TRUE(program.allocates(page, 1));
  EXPECT_FALSE(program.allocates(page, 2));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("uses 64 NPUs already"));
}

using BusError = MemoryTest;

TEST_F(BusError, OfTheProgramsOwnStillReachesItsHandler) {
  Program program(root);
  program.run([] { return signal(SIGBUS, [](int) { _exit(42); }); });
  program.allocates(page);
  program.start([] { return raise(SIGBUS); });
  const int status = program.wait();
  EXPECT_EQ(WEXITSTATUS(status), 42);
}

TEST_F(BusError, WithoutAHandlerStillEndsTheProgram) {
  write("/empty", "");
  Program program(root);
  program.run([] { return signal(SIGBUS, SIG_DFL); });
  program.allocates(page);
  program.start([] {
    return *static_cast<char*>(mmap(nullptr, page, PROT_READ, MAP_SHARED, open("/empty", O_RDONLY), 0));
  });
  const int status = program.wait();
  EXPECT_EQ(WTERMSIG(status), SIGBUS);
}

using LedgerReader = MemoryTest;

TEST_F(LedgerReader, ShowsNoBytesOfTheDeadBeforeAnyoneHasClearedThem) {
  Program living(root);
  Program dying(root);
  living.allocates(gib);
  dying.allocates(2 * gib);
  dying.allocates(8 * gib);
  dying.kill();
  EXPECT_THAT(usage_seen_by_host(), testing::Optional(testing::ElementsAre(DeviceUsage{2, gib, 1})));
}

TEST_F(LedgerReader, RejectsWhatIsNoSoundLedger) {
  for (const Harm& harm : harms) {
    if (harm.apply == replace_with_copy) continue;
    Program holder(root);
    ASSERT_TRUE(holder.allocates(gib)) << harm.name;
    harm.apply(ledger_path());
    EXPECT_EQ(usage_seen_by_host(), std::nullopt) << harm.name;
  }
}

TEST_F(LedgerReader, ShowsNoUseInALedgerThatNobodyHasInitialised) {
  for (const std::size_t size : {std::size_t{0}, ledger_size}) {
    write(container_layout::ledger_file, std::string(size, 0));
    EXPECT_THAT(usage_seen_by_host(), testing::Optional(testing::IsEmpty())) << size;
  }
}

TEST(LedgerEntry, OfASliceMayBeFiledUnderItsChip) {
  const std::vector<DeviceUsage> ledger{{1, gib, 2}, {132, mib, 0}};
  EXPECT_EQ(usage_of(ledger, 117).used_bytes, gib);
  EXPECT_EQ(usage_of(ledger, 132).used_bytes, mib);
  EXPECT_EQ(usage_of(ledger, 100).used_bytes, 0);
  EXPECT_EQ(usage_of(ledger, 2).used_bytes, 0);
}

// Spelt out byte by byte: running containers keep writing this format after an upgrade.
TEST_F(LedgerReader, ReadsVersionOne) {
  std::vector<std::uint64_t> words(528384 / 8, 0xa600'0000'0000'0000);
  std::memcpy(words.data(), "vnpumem1", 8);
  std::fill_n(&words[1], 64, 0xd1ce'0000'0000'0000);
  words[1] = 0xd1ce'0001'0000'0007;
  words[65] = 9;
  words[512 + 3 * 64] = 0xa600'0000'5000'0002;
  std::ofstream(ledger_path()).write(reinterpret_cast<const char*>(words.data()), 528384);
  const UniqueFd owner(open(ledger_path().c_str(), O_RDWR));
  ASSERT_TRUE(limiter::set_lock(owner.get(), limiter::LockKind::exclusive, {3}));

  EXPECT_THAT(usage_seen_by_host(), testing::Optional(testing::ElementsAre(DeviceUsage{7, 2 * page, 9})));
}

}  // namespace
}  // namespace vnpu::test
