#include "tests/unit/libvnpu/support/container.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "abi/container_layout.hpp"

namespace vnpu::test {
namespace {

constexpr int outer_root = Process::channel + 1;
constexpr int patience_ms = 120'000;

bool enter_root(const std::string& root) {
  return chroot(root.c_str()) == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot(root.c_str()) == 0);
}

bool can_enter_a_root() {
  const pid_t pid = fork();
  if (pid == 0) _exit(enter_root("/") ? 0 : 1);
  int status = 1;
  waitpid(pid, &status, 0);
  return status == 0;
}

}  // namespace

Process::Process(const std::string& root) {
  static int count = 0;
  error_path_ = root + "/stderr-" + std::to_string(++count);
  const UniqueFd errors(open(error_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0) throw std::runtime_error("no socket");
  socket_ = UniqueFd(ends[0]);
  const UniqueFd other_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("no process");
  if (pid_ > 0) return;

  dup2(errors.get(), STDERR_FILENO);
  dup2(other_end.get(), channel);
  dup2(open("/", O_RDONLY), outer_root);
  if (!enter_root(root)) _exit(1);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  serve();
}

Process::~Process() {
  kill();
  const std::string errors = standard_error();
  if (errors.find("Sanitizer") != std::string::npos || errors.find("runtime error") != std::string::npos) {
    ADD_FAILURE() << errors;
  }
}

void Process::serve() {
  Message message;
  while (read(channel, &message, sizeof(message)) == sizeof(message)) {
    message.run(message.bytes);
    if (::write(channel, &message, sizeof(message)) < 0) break;
  }
  _exit(0);
}

void Process::leave_root() {
  if (fchdir(outer_root) != 0 || chroot(".") != 0) _exit(1);
}

void Process::send(const Message& message) {
  if (::send(socket_.get(), &message, sizeof(message), MSG_NOSIGNAL) < 0) {
    throw std::runtime_error("the process has ended: " + standard_error());
  }
}

Process::Message Process::receive() {
  pollfd waiting{.fd = socket_.get(), .events = POLLIN};
  Message message;
  if (poll(&waiting, 1, patience_ms) != 1 ||
      read(socket_.get(), &message, sizeof(message)) != sizeof(message)) {
    throw std::runtime_error("the process did not answer: " + standard_error());
  }
  return message;
}

void Process::kill() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return status;
}

std::string Process::standard_error() const {
  std::stringstream text;
  text << std::ifstream(error_path_).rdbuf();
  return text.str();
}

void ContainerTest::SetUp() {
  static const bool can_run = can_enter_a_root();
  if (!can_run) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "needs root or user namespaces, and CI may not skip";
    GTEST_SKIP() << "needs root or user namespaces";
  }
  root = testing::TempDir() + "libvnpu-XXXXXX";
  ASSERT_NE(mkdtemp(root.data()), nullptr);
  std::filesystem::create_directories(root + container_layout::ledger_folder);
}

void ContainerTest::TearDown() {
  if (!root.empty()) std::filesystem::remove_all(root);
}

void ContainerTest::write(const std::string& path, const std::string& bytes) const {
  std::ofstream(root + path) << bytes;
}

void ContainerTest::given_limits(const std::string& lines) const {
  write(container_layout::limits_file, "vnpu-limits 1\n" + lines);
}

std::string ContainerTest::ledger_path() const { return root + container_layout::ledger_file; }

std::optional<std::vector<DeviceUsage>> ContainerTest::usage_seen_by_host() const {
  const UniqueFd ledger(open(ledger_path().c_str(), O_RDONLY | O_NONBLOCK));
  return read_ledger(ledger.get());
}

bool is_sanitized() {
  return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr || dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

}  // namespace vnpu::test
