#include "core/driver/child_driver.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/base/install.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/facts_json.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/readings_json.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_answer_bytes = 1 << 20;

void send_line(int channel, const std::string& line) {
  // A child that has died shows as a missing answer, with its cause.
  (void)::send(channel, line.data(), line.size(), MSG_NOSIGNAL);
}

[[noreturn]] void exec_driver_program(const std::string& program, const std::string& prefix,
                                      std::chrono::seconds timeout) {
  PathChecker paths(is_rootless());
  const std::string folder = find_driver_folder(prefix, paths);
  const auto library = find_dcmi_library(folder, paths);
  if (!library) {
    throw Error("no Ascend driver", fmt::format("there is no libdcmi.so in {}/lib64/driver", folder),
                R"(install the driver, or set "driver_prefix" in the configuration)");
  }
  const std::string path = fmt::format("PATH={}", standard_path);
  const std::string libraries = "LD_LIBRARY_PATH=" + host_library_path(folder);
  const std::array environment{path.c_str(), libraries.c_str(), static_cast<const char*>(nullptr)};
  const std::string seconds = std::to_string(timeout.count());
  ::execle(program.c_str(), "vnpu-driver", library->c_str(), seconds.c_str(), nullptr, environment.data());
  throw os_error("run", program);
}

}  // namespace

ChildDriver::ChildDriver(std::string driver_prefix, std::chrono::seconds timeout)
    : driver_prefix_(std::move(driver_prefix)), timeout_(timeout) {}

ChildDriver::~ChildDriver() {
  if (child_ == 0) return;
  // An idle child ends by itself when its channel closes, which lets the library clean up.
  channel_ = UniqueFd();
  if (!wait_until(std::chrono::seconds(1), [&] { return ::waitpid(child_, nullptr, WNOHANG) != 0; }))
    ::kill(-child_, SIGKILL);
}

void ChildDriver::fork_early() {
  if (child_ != 0) return;
  program_ = private_path("vnpu-driver");
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw os_error("start", program_);
  channel_ = UniqueFd(ends[0]);
  const UniqueFd child_end(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) throw os_error("start", program_);
  if (child == 0) become_child(child_end.get());
  child_ = child;
}

void ChildDriver::become_child(int channel) const noexcept {
  try {
    // A group of its own, so that the commands that dcmi_init runs can be killed with it.
    ::setsid();
    if (::dup2(channel, driver_channel) < 0 || ::fcntl(driver_channel, F_SETFD, 0) != 0 || ::chdir("/") != 0)
      ::_exit(1);
    close_descriptors_from(driver_channel + 1);
    silence_standard_streams();
    char first = 0;
    if (::recv(driver_channel, &first, 1, MSG_PEEK) == 1)
      exec_driver_program(program_, driver_prefix_, timeout_);
  } catch (const Error& error) {
    std::array<char, 256> request{};  // Left unread, it would reset the connection and lose our answer.
    (void)::recv(driver_channel, request.data(), request.size(), MSG_DONTWAIT);
    send_line(driver_channel, dump_json({{"failure", error.what_and_cause()}, {"fix", error.fix()}}) + "\n");
  }
  ::_exit(0);
}

std::string ChildDriver::stop() {
  lost_ = true;
  channel_ = UniqueFd();
  const pid_t child = std::exchange(child_, 0);
  ::kill(-child, SIGKILL);
  // A process stuck in the kernel module ignores even SIGKILL, so the wait is bounded.
  int status = 0;
  wait_until(std::chrono::seconds(1), [&] { return ::waitpid(child, &status, WNOHANG) != 0; });
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

std::string ChildDriver::read_answer(const std::string& what) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + timeout_;
  std::string answer;
  while (!answer.ends_with('\n')) {
    pollfd readable{.fd = channel_.get(), .events = POLLIN};
    const auto left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    const int ready = ::poll(&readable, 1, static_cast<int>(std::max<std::int64_t>(left, 0)));
    if (ready < 0 && errno == EINTR) continue;
    if (ready == 0) {
      stop();
      throw DriverError(what, fmt::format("the driver did not answer within {} s", timeout_.count()),
                        R"(check 'npu-smi info' on the host, or raise "driver_timeout_seconds")");
    }
    std::array<char, 4096> piece{};
    const ssize_t count = ready < 0 ? -1 : ::read(channel_.get(), piece.data(), piece.size());
    if (count <= 0 || answer.size() > max_answer_bytes) {
      throw DriverError(what, fmt::format("the driver's library crashed ({})", stop()), usual_driver_fix);
    }
    answer.append(piece.data(), count);
  }
  return answer;
}

Json ChildDriver::call(const std::string& what, const Json& request) {
  if (lost_) throw DriverError(what, "the driver has just hung, crashed or failed to load", usual_driver_fix);
  fork_early();
  send_line(channel_.get(), dump_json(request) + "\n");
  Json answer = parse_json(read_answer(what), "the driver's answer");
  if (answer.contains("code"))
    throw DriverError(what, text_member(answer, "function"), answer.at("code").get<int>());
  if (answer.contains("failure")) {
    stop();
    throw DriverError(what, text_member(answer, "failure"), text_member(answer, "fix"));
  }
  return std::move(answer.at("result"));
}

Inventory ChildDriver::inventory() { return call("cannot list the chips", {{"call", "inventory"}}); }

Topology ChildDriver::topology() {
  return call("cannot read how the chips are linked", {{"call", "topology"}});
}

ChipReadings ChildDriver::readings(int chip, ReadingScope scope) {
  return call(fmt::format("cannot read the sensors of chip {}", chip),
              {{"call", "readings"}, {"chip", chip}, {"scope", scope}});
}

ChipSlices ChildDriver::slices(int chip) {
  return call(fmt::format("cannot list the slices of chip {}", chip), {{"call", "slices"}, {"chip", chip}});
}

void ChildDriver::create_slice(int id, const std::string& template_name) {
  call(fmt::format("cannot make a {} slice on chip {}", template_name, chip_of(id)),
       {{"call", "create"}, {"chip", chip_of(id)}, {"id", id}, {"template", template_name}});
}

void ChildDriver::destroy_slice(int id) {
  call(fmt::format("cannot destroy slice {}", id), {{"call", "destroy"}, {"chip", chip_of(id)}, {"id", id}});
}

void ChildDriver::set_share_mode(int chip, bool shared) {
  call(fmt::format("cannot switch share mode {} for chip {}", shared ? "on" : "off", chip),
       {{"call", "share"}, {"chip", chip}, {"shared", shared}});
}

Process ChildDriver::worker() {
  if (lost_) throw DriverError("cannot reach the driver", "it has just hung or crashed", usual_driver_fix);
  fork_early();
  return identify_process(child_);
}

}  // namespace vnpu
