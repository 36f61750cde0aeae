#include "runtime-shim/real_runtime.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/config/config.hpp"

namespace vnpu {
namespace {

std::string runtime_from_config() {
  try {
    std::string name = configured_runtime(read_file(config_file, max_config_bytes).value_or(""));
    if (name.empty()) return name;
    // This names a program that runs as root, so it counts only if nobody else can have written it.
    const auto file = PathChecker(is_rootless()).check(config_file);
    return file && file->flaw.empty() ? name : "";
  } catch (const Error&) {
    return "";
  }
}

// Where this shim is installed as "runc", it must not find itself.
bool is_other_program(const std::string& path) {
  const auto status = stat_path(path);
  if (!status || !S_ISREG(status->st_mode) || (status->st_mode & 0111) == 0) return false;
  const auto self = stat_path("/proc/self/exe");
  return !self || self->st_ino != status->st_ino || self->st_dev != status->st_dev;
}

// Podman 4 calls kill and delete with no PATH.
std::string search_for(const std::string& name) {
  if (contains(name, "/")) return name.starts_with('/') && is_other_program(name) ? name : "";
  const char* inherited = std::getenv("PATH");
  for (const std::string_view folders :
       {std::string_view(inherited == nullptr ? "" : inherited), standard_path}) {
    for (const std::string_view folder : split(folders, ":")) {
      std::string path = std::string(folder).append("/").append(name);
      if (folder.starts_with('/') && is_other_program(path)) return path;
    }
  }
  return "";
}

std::vector<char*> arguments_for(std::string& runtime, char** argv) {
  std::vector<char*> arguments{runtime.data()};
  for (char** argument = *argv == nullptr ? argv : argv + 1; *argument != nullptr; ++argument)
    arguments.push_back(*argument);
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace

RealRuntime find_real_runtime() {
  const auto missing = [](const std::string& name) {
    return Error("cannot find the real runtime " + quote(name),
                 "there is no such program, other than this one",
                 fmt::format(R"(install it, or set "runtime" in {})", config_file));
  };
  std::optional<Error> fault;
  if (const std::string configured = runtime_from_config(); !configured.empty()) {
    if (std::string path = search_for(configured); !path.empty()) return {std::move(path)};
    fault = missing(configured);
  }
  for (const char* name : {"runc", "docker-runc"}) {
    if (std::string path = search_for(name); !path.empty()) return {std::move(path), fault};
  }
  throw fault.value_or(missing("runc"));
}

void check_runc_can_stand_in(const CommandLine& line, const Error& fault) {
  const std::string state =
      fmt::format("{}/{}/state.json", line.root.empty() ? "/run/runc" : line.root, line.container);
  if (!line.makes_container() && !line.container.empty() && !stat_path(state)) throw Error(fault);
  log(LogLevel::error, line.container, fault.what());
}

void become_runtime(const std::string& runtime, char** argv) {
  std::string name = runtime;
  ::execv(runtime.c_str(), arguments_for(name, argv).data());
  throw os_error("run", runtime);
}

int run_runtime(const std::string& runtime, char** argv) {
  std::string name = runtime;
  pid_t child = 0;
  if (const int code =
          ::posix_spawn(&child, runtime.c_str(), nullptr, nullptr, arguments_for(name, argv).data(), environ);
      code != 0) {
    throw os_error("run", runtime, code);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw os_error("wait for", runtime);
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace vnpu
