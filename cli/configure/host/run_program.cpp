#include "cli/configure/host/run_program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"
#include "core/base/waiting.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::configure {
namespace {

constexpr std::size_t max_output_bytes = 16 << 20;

// Unlike a pipe, a file never makes either side wait. Its descriptor lies above the four that the child gets.
UniqueFd memory_file(std::string_view text) {
  constexpr int close_on_exec = 1;
  const UniqueFd made(static_cast<int>(::syscall(SYS_memfd_create, "vnpuctl", close_on_exec)));
  UniqueFd file(made ? ::fcntl(made.get(), F_DUPFD_CLOEXEC, 4) : -1);
  if (!file) throw os_error("create", "a temporary file");
  write_all(file.get(), text, "a temporary file");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string text_of(const UniqueFd& file, const std::string& program) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_open_file(file.get(), "the output of " + program, max_output_bytes);
}

}  // namespace

ProgramResult run_program(std::vector<std::string> words, const std::pair<std::string, std::string>& inputs,
                          std::chrono::seconds limit) {
  const std::array files{memory_file(inputs.first), memory_file(""), memory_file(""),
                         memory_file(inputs.second)};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int number = 0; const UniqueFd& file : files)
    ::posix_spawn_file_actions_adddup2(&actions, file.get(), number++);
  pid_t child = 0;
  // Before glibc 2.24, posix_spawn reports no error for a program that does not exist.
  const std::string program = find_program(words[0]);
  const int failure =
      program.empty() ? ENOENT
                      : ::posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return {.last_error_line = words[0] + " cannot be run"};

  int status = 0;
  if (!wait_until(limit, [&] { return ::waitpid(child, &status, WNOHANG) != 0; })) {
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    return {.last_error_line = fmt::format("{} gave no answer in {} s", words[0], limit.count())};
  }
  const std::string errors = text_of(files[STDERR_FILENO], words[0]);
  const auto lines = split(errors, "\n");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text_of(files[STDOUT_FILENO], words[0]),
          lines.empty() ? "" : std::string(lines.back().substr(0, 300))};
}

}  // namespace vnpu::configure
