#include "core/usage/record.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

constexpr std::size_t boots_remembered = 16;
// A file passes its size by a few lines at most, unless something else has written it.
constexpr std::size_t largest_record_file = 64 << 20;

std::string usage_directory(const std::string& state) { return state + "/usage"; }
std::string open_record_file(const std::string& state) { return usage_directory(state) + "/record.log"; }

std::string full_record_file(const std::string& state, std::uint64_t number) {
  return fmt::format("{}/record-{:08}.log", usage_directory(state), number);
}

std::string alive_file(const std::string& state, const std::string& boot_id) {
  return fmt::format("{}/alive-{}", usage_directory(state), boot_id);
}

std::vector<std::uint64_t> full_file_numbers(const std::string& state) {
  constexpr std::string_view start = "record-";
  constexpr std::string_view ending = ".log";
  std::vector<std::uint64_t> numbers;
  for (const std::string& name : list_directory(usage_directory(state))) {
    if (!name.starts_with(start) || !name.ends_with(ending)) continue;
    if (const auto number =
            parse_unsigned(name.substr(start.size(), name.size() - start.size() - ending.size())))
      numbers.push_back(*number);
  }
  return numbers;
}

UniqueFd open_for_appending(const std::string& state, const std::string& path) {
  constexpr int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  UniqueFd file(::open(path.c_str(), flags, 0600));
  if (!file && errno == ENOENT) {
    make_directories(usage_directory(state), 0700);
    file = UniqueFd(::open(path.c_str(), flags, 0600));
  }
  if (!file) throw os_error("write", path);
  return file;
}

void put_aside_if_full(const std::string& state, int file, RecordBounds bounds) {
  struct stat written {};
  if (::fstat(file, &written) != 0 || static_cast<std::size_t>(written.st_size) < bounds.file_bytes) return;
  // If another writer has the lock or has renamed the file, the work is theirs.
  if (::flock(file, LOCK_EX | LOCK_NB) != 0) return;
  const auto named = stat_path(open_record_file(state));
  if (!named || named->st_ino != written.st_ino) return;
  std::vector<std::uint64_t> numbers = full_file_numbers(state);
  numbers.push_back(numbers.empty() ? 1 : numbers.back() + 1);
  if (::rename(open_record_file(state).c_str(), full_record_file(state, numbers.back()).c_str()) != 0)
    throw os_error("rename", open_record_file(state));
  for (std::size_t index = 0; index + bounds.full_files < numbers.size(); ++index)
    ::unlink(full_record_file(state, numbers[index]).c_str());
}

void append_period(const std::string& state, const Lease& lease, PeriodEnd end,
                   RecordBounds bounds) noexcept {
  // A start that failed before there was a container has used nothing.
  if (!lease.holder.is_container || lease.devices.empty()) return;
  try {
    const std::string path = open_record_file(state);
    const UniqueFd file = open_for_appending(state, path);
    // The line end comes first, so that a torn line before this one cannot take it along.
    write_all(file.get(), "\n" + encode_period(lease, end, time_of_end(state, lease)), path);
    put_aside_if_full(state, file.get(), bounds);
  } catch (const std::exception& error) {
    log(LogLevel::warning, lease.container, "its use is missing from 'vnpuctl usage': " + error_line(error));
  }
}

void forget_old_boots(const std::string& state) {
  std::vector<std::pair<std::time_t, std::string>> files;
  for (const std::string& name : list_directory(usage_directory(state))) {
    const std::string path = fmt::format("{}/{}", usage_directory(state), name);
    const auto status = name.starts_with("alive-") ? stat_path(path) : std::nullopt;
    if (status) files.emplace_back(status->st_mtime, path);
  }
  std::ranges::sort(files);
  for (std::size_t index = 0; index + boots_remembered < files.size(); ++index)
    ::unlink(files[index].second.c_str());
}

void visit_lines(std::string_view text, RecordCondition& condition,
                 const std::function<void(const UsagePeriod&)>& visit) {
  UsagePeriod period;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    // A power cut can leave zeros in place of the lines that followed a whole one.
    line = line.substr(0, line.find('\0'));
    if (line.empty()) continue;
    const LineKind kind = decode_period(line, period);
    if (kind == LineKind::period) visit(period);
    if (kind == LineKind::damaged) ++condition.damaged_lines;
    if (kind == LineKind::newer_format) ++condition.newer_lines;
  }
}

}  // namespace

void note_host_alive(const std::string& state) noexcept {
  try {
    const std::string path = alive_file(state, current_boot_id());
    if (::utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT) return;
    if (!stat_path(state)) return;
    forget_old_boots(state);
    (void)open_for_appending(state, path);
  } catch (const std::exception&) {
    // The next sign of life makes up for this one, and append_period() logs a directory that cannot be
    // written.
    return;
  }
}

void record_lease_end(const std::string& state, const Lease& lease, RecordBounds bounds) noexcept {
  append_period(state, lease, PeriodEnd::lease_ended, bounds);
}

void record_limit_change(const std::string& state, const Lease& before) noexcept {
  append_period(state, before, PeriodEnd::limits_changed, {});
}

std::int64_t time_of_end(const std::string& state, const Lease& lease) {
  const std::string& boot_id = lease.holder.process.boot_id;
  if (boot_id == current_boot_id()) return std::time(nullptr);
  const auto alive = stat_path(alive_file(state, boot_id));
  return std::max<std::int64_t>(lease.created, alive ? alive->st_mtime : 0);
}

RecordCondition read_record(const std::string& state, const std::function<void(const UsagePeriod&)>& visit) {
  // The open file is read first and visited last, so that no line is missed if it is put aside meanwhile.
  const std::string newest = read_file(open_record_file(state), largest_record_file).value_or("");
  const std::vector<std::uint64_t> numbers = full_file_numbers(state);
  RecordCondition condition;
  const bool has_dropped = !numbers.empty() && numbers.front() > 1;
  const auto note_and_visit = [&](const UsagePeriod& period) {
    if (has_dropped && condition.dropped_before == 0) condition.dropped_before = period.until;
    visit(period);
  };
  for (const std::uint64_t number : numbers)
    visit_lines(read_file(full_record_file(state, number), largest_record_file).value_or(""), condition,
                note_and_visit);
  visit_lines(newest, condition, note_and_visit);
  return condition;
}

}  // namespace vnpu
