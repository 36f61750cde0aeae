#include "core/driver/child_driver.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/base/install.hpp"
#include "core/base/text.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/facts_json.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/readings_json.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_answer_bytes = 1 << 20;
// More children would only pile up behind those that the kernel module does not let go.
constexpr std::size_t max_unreaped_children = 4;

// posix_spawn and not fork, because the caller may have other threads.
pid_t spawn_driver_program(const std::string& prefix, std::chrono::seconds timeout, int channel) {
  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, channel, driver_channel);
  // On create, our standard streams are the container's.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  // A process group of its own lets us kill the commands that dcmi_init runs with it.
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  const std::string program = private_path("vnpu-driver");
  std::array<std::string, 4> words{"vnpu-driver", find_library_flag, prefix, std::to_string(timeout.count())};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  const std::array<char*, 1> environment{};
  pid_t child = 0;
  const int result =
      ::posix_spawn(&child, program.c_str(), &files, &attributes, arguments.data(), environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (result != 0) throw os_error("run", program, result);
  return child;
}

}  // namespace

ChildDriver::ChildDriver(std::string driver_prefix, std::chrono::seconds timeout)
    : driver_prefix_(std::move(driver_prefix)), timeout_(timeout) {}

ChildDriver::~ChildDriver() {
  // All channels close first, so that the children end side by side.
  for (IdleChild& idle : idle_) idle.channel = UniqueFd();
  dismiss_child();
  while (!idle_.empty()) {
    take_idle_child();
    dismiss_child();
  }
}

void ChildDriver::dismiss_child() {
  if (child_ == 0) return;
  // An idle child ends by itself when its channel closes, which lets the library clean up.
  channel_ = UniqueFd();
  if (!wait_until(std::chrono::seconds(1), [&] { return ::waitpid(child_, nullptr, WNOHANG) != 0; }))
    kill_child();
  child_ = 0;
  initialised_ = false;
}

void ChildDriver::restart() {
  if (can_replace_child()) dismiss_child();
}

ChildDriver::IdleChild ChildDriver::spawn_child() {
  if (no_more_children_)
    throw DriverError(no_more_children_->what, no_more_children_->cause, no_more_children_->fix);
  std::erase_if(unreaped_, [](pid_t child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
  if (unreaped_.size() >= max_unreaped_children)
    throw DriverError("cannot reach the driver", "earlier calls are stuck in its kernel module",
                      usual_driver_fix);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw os_error("start", "vnpu-driver");
  UniqueFd our_end(ends[0]);
  const UniqueFd made_end(ends[1]);
  // Before glibc 2.29, a descriptor that is duplicated onto itself stays close-on-exec.
  const UniqueFd child_end(::fcntl(made_end.get(), F_DUPFD_CLOEXEC, driver_channel + 1));
  return {spawn_driver_program(driver_prefix_, timeout_, child_end.get()), std::move(our_end)};
}

void ChildDriver::take_idle_child() {
  child_ = idle_.back().pid;
  channel_ = std::move(idle_.back().channel);
  idle_.pop_back();
}

void ChildDriver::start_child() {
  if (child_ != 0) return;
  if (idle_.empty()) idle_.push_back(spawn_child());
  take_idle_child();
}

std::vector<pid_t> ChildDriver::start_children_in_advance(std::size_t count) {
  std::vector<pid_t> pids;
  try {
    while (pids.size() < count) pids.push_back(idle_.emplace_back(spawn_child()).pid);
    no_more_children_ = {
        .what = "cannot reach the driver", .cause = "it has just hung or crashed", .fix = usual_driver_fix};
  } catch (const Error& error) {
    no_more_children_ = error.refusal();
  }
  return pids;
}

std::string ChildDriver::kill_child() {
  channel_ = UniqueFd();
  initialised_ = false;
  const pid_t child = std::exchange(child_, 0);
  ::kill(-child, SIGKILL);
  // A process stuck in the kernel module ignores even SIGKILL, so the wait is bounded.
  int status = 0;
  if (!wait_until(std::chrono::seconds(1), [&] { return ::waitpid(child, &status, WNOHANG) != 0; }))
    unreaped_.push_back(child);
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

std::string ChildDriver::read_answer(const std::string& what, std::chrono::milliseconds wait) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + wait;
  std::string answer;
  while (!answer.ends_with('\n')) {
    pollfd readable{.fd = channel_.get(), .events = POLLIN};
    const auto left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    const int ready = ::poll(&readable, 1, static_cast<int>(std::max<std::int64_t>(left, 0)));
    if (ready < 0 && errno == EINTR) continue;
    if (ready == 0) {
      kill_child();
      throw DriverError(what,
                        fmt::format("the driver did not answer within {} s", ceil<seconds>(wait).count()),
                        R"(check 'npu-smi info' on the host, or raise "driver_timeout_seconds")",
                        DriverError::Silence::hung);
    }
    std::array<char, 4096> piece{};
    const ssize_t count = ready < 0 ? -1 : ::read(channel_.get(), piece.data(), piece.size());
    if (count <= 0 || answer.size() > max_answer_bytes) {
      throw DriverError(what, fmt::format("the driver's library crashed ({})", kill_child()),
                        usual_driver_fix,
                        can_replace_child() ? DriverError::Silence::crashed : DriverError::Silence::unusable);
    }
    answer.append(piece.data(), count);
  }
  return answer;
}

Json ChildDriver::exchange(const std::string& what, const Json& request, ShortWait wait) {
  start_child();
  const std::string line = dump_json(request) + "\n";
  // A child that has died shows as a missing answer, with its cause.
  (void)::send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  // Giving up early costs the child, so one that cannot be replaced gets the whole timeout.
  const std::chrono::milliseconds limit = wait && can_replace_child() && *wait < timeout_ ? *wait : timeout_;
  Json answer = parse_json(read_answer(what, limit), "the driver's answer");
  if (answer.contains("code"))
    throw DriverError(what, text_member(answer, "function"), answer.at("code").get<int>());
  if (answer.contains("cause")) {
    kill_child();
    throw DriverError(what, text_member(answer, "cause"), text_member(answer, "fix"));
  }
  initialised_ = true;
  return std::move(answer.at("result"));
}

Json ChildDriver::call(const std::string& what, const Json& request, ShortWait wait) {
  // Initialising takes seconds, and has a deadline of its own.
  if (!initialised_) exchange(what, {{"call", "list"}}, std::nullopt);
  return exchange(what, request, wait);
}

std::map<int, int> ChildDriver::list_chips() {
  return exchange("cannot list the chips", {{"call", "list"}}, std::nullopt);
}

ChipReport ChildDriver::report(int chip, ShortWait wait) {
  return call(fmt::format("cannot ask the driver about chip {}", chip), {{"call", "report"}, {"chip", chip}},
              wait);
}

Topology ChildDriver::topology(const std::vector<int>& chips, ShortWait wait) {
  return call(fmt::format("cannot read how chips {} are linked", join(chips)),
              {{"call", "topology"}, {"chips", chips}}, wait);
}

ChipReadings ChildDriver::readings(int chip, ReadingScope scope) {
  return call(fmt::format("cannot read the sensors of chip {}", chip),
              {{"call", "readings"}, {"chip", chip}, {"scope", scope}});
}

ChipSlices ChildDriver::slices(int chip, ShortWait wait) {
  return call(fmt::format("cannot list the slices of chip {}", chip), {{"call", "slices"}, {"chip", chip}},
              wait);
}

int ChildDriver::create_slice(int id, const std::string& template_name) {
  return call(fmt::format("cannot make a {} slice on chip {}", template_name, chip_of(id)),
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
  start_child();
  return identify_process(child_);
}

}  // namespace vnpu
