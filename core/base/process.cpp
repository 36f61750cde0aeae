#include "core/base/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

constexpr std::uint64_t initial_pid_namespace = 0xEFFFFFFC;  // The kernel's PROC_PID_INIT_INO.
constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr long close_range_call = 436;

std::uint64_t own_pid_namespace() {
  static const std::uint64_t inode = [] {
    // It is 0, which matches no holder, where /proc belongs to a namespace that does not show us.
    const auto status = stat_path("/proc/self/ns/pid");
    return status ? status->st_ino : 0;
  }();
  return inode;
}

// How far our time namespace has moved the boot clock. The kernel adds that to every start time that we read.
std::int64_t boot_clock_offset_ns() {
  static const std::int64_t offset = [] {
    const std::string text = read_file("/proc/self/timens_offsets", 256).value_or("");
    const std::size_t line = text.find("boottime");
    if (line == std::string::npos) return std::int64_t{0};
    char* rest = nullptr;
    const std::int64_t seconds = std::strtoll(text.c_str() + line + std::strlen("boottime"), &rest, 10);
    return seconds * nanoseconds_per_second + std::int64_t{std::strtoll(rest, nullptr, 10)};
  }();
  return offset;
}

std::uint64_t start_time_on_host(const ProcessStatus& status) {
  return status.start_time - boot_clock_offset_ns() / (nanoseconds_per_second / ::sysconf(_SC_CLK_TCK));
}

// A process can enter a PID namespace and keep the /proc of another, in which the pids mean other processes.
bool proc_is_ours() {
  static const bool ours = read_link("/proc/self") == std::to_string(::getpid());
  return ours;
}

// Nothing if there is no such process. Any other failure proves nothing, and is thrown.
std::optional<ProcessStatus> status_of(std::string_view pid) {
  const std::string path = fmt::format("/proc/{}/stat", pid);
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 2048> text{};
  const ssize_t length = fd ? ::read(fd.get(), text.data(), text.size()) : -1;
  if (length < 0 && (errno == ENOENT || errno == ESRCH)) return std::nullopt;
  if (length < 0) throw os_error("read", path);
  const auto status = parse_process_stat(std::string_view(text.data(), length));
  if (!status) throw os_error("read", path, EINVAL);
  return status;
}

bool is_running(std::string_view pid, const Process& process) {
  const auto status = status_of(pid);
  if (!status || status->ended) return false;
  if (status->start_time == process.start_time) return true;
  // An offset that is no whole number of ticks can round a start time either way.
  return std::abs(static_cast<std::int64_t>(start_time_on_host(*status) - process.start_time)) <= 1;
}

// The initial namespace sees every process, under another pid. The start time is the same everywhere.
bool runs_in_inner_namespace(const Process& process) {
  return std::ranges::any_of(list_directory("/proc"), [&](const std::string& name) {
    return parse_unsigned(name) && is_running(name, process);
  });
}

}  // namespace

std::optional<ProcessStatus> parse_process_stat(std::string_view text) {
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(name_end + 2, text.size()));
  std::array<std::string_view, 20> fields;  // From the third field, the state, to the start time.
  for (std::string_view& field : fields) {
    field = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
  }
  const auto threads = parse_unsigned(fields[17]);
  const auto start_time = parse_unsigned(fields[19]);
  if (!threads || !start_time) return std::nullopt;
  // A process whose main thread has exited reads as a zombie while its other threads work on.
  return ProcessStatus{*start_time, (fields[0] == "Z" || fields[0] == "X") && *threads <= 1,
                       fields[0] == "T" || fields[0] == "t"};
}

Process identify_process(int pid) {
  if (own_pid_namespace() == 0) throw os_error("read", "/proc/self/ns/pid", ENOENT);
  const auto status = status_of(std::to_string(pid));
  if (!status) throw os_error("find process", std::to_string(pid), ESRCH);
  return {current_boot_id(), own_pid_namespace(), pid, start_time_on_host(*status)};
}

bool is_stopped(int pid) {
  const auto status = status_of(std::to_string(pid));
  return status && status->stopped;
}

bool has_ended(const Process& process) {
  if (process.boot_id != current_boot_id()) return true;
  if (process.pid_namespace == own_pid_namespace())
    return !is_running(std::to_string(process.pid), process) && proc_is_ours();
  return own_pid_namespace() == initial_pid_namespace && proc_is_ours() && !runs_in_inner_namespace(process);
}

const std::string& current_boot_id() {
  static const std::string id = [] {
    constexpr const char* path = "/proc/sys/kernel/random/boot_id";
    const std::string text = read_file(path, 256).value_or("");
    if (trim(text).empty()) throw os_error("read", path, ENOENT);
    return std::string(trim(text));
  }();
  return id;
}

std::uint64_t seconds_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return (now.tv_sec * nanoseconds_per_second + now.tv_nsec - boot_clock_offset_ns()) /
         nanoseconds_per_second;
}

void close_descriptors_from(int first) {
  if (::syscall(close_range_call, first, ~0U, 0) == 0) return;
  for (const std::string& name : list_directory("/proc/self/fd")) {
    const int fd = static_cast<int>(parse_unsigned(name).value_or(0));
    if (fd >= first) ::close(fd);
  }
}

void silence_standard_streams() {
  const int null = ::open("/dev/null", O_RDWR);  // NOLINT(android-cloexec-open): it may itself be 0, 1 or 2.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, stream);
  if (null > STDERR_FILENO) ::close(null);
}

}  // namespace vnpu
