// Granting and reclaiming write to the log, which must not be this machine's.
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mount.h>

namespace vnpu {
namespace {

class PrivateLog : public testing::Environment {
  // Whoever may not do this may not write the log either.
  void SetUp() override {
    if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
      return;
    ASSERT_EQ(::mount("tmpfs", "/var/log", "tmpfs", 0, nullptr), 0);
  }
};

[[maybe_unused]] const testing::Environment* const private_log =
    testing::AddGlobalTestEnvironment(new PrivateLog);

}  // namespace
}  // namespace vnpu
