#include "runtime-shim/hand_over.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "core/base/files.hpp"
#include "core/base/log.hpp"

namespace vnpu {
namespace {

bool knows_container(const RealRuntime& runtime, const CommandLine& line) {
  const bool crun = base_name(runtime.path) == "crun";
  const auto has_state = [&](const std::string& root) {
    return stat_path(fmt::format("{}/{}/{}", root, line.container, crun ? "status" : "state.json"))
        .has_value();
  };
  if (!line.root.empty()) return has_state(line.root);
  const std::string name = crun ? "/crun" : "/runc";
  const char* rootless_directory = std::getenv("XDG_RUNTIME_DIR");
  return has_state("/run" + name) || (rootless_directory != nullptr && has_state(rootless_directory + name));
}

std::vector<char*> arguments_for(std::string& runtime, char** argv) {
  std::vector<char*> arguments{runtime.data()};
  for (char** argument = *argv == nullptr ? argv : argv + 1; *argument != nullptr; ++argument)
    arguments.push_back(*argument);
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace

void check_runtime_can_stand_in(const CommandLine& line, const RealRuntime& runtime) {
  if (!runtime.fault) return;
  if (!line.makes_container() && !line.container.empty() && !knows_container(runtime, line))
    throw Error(*runtime.fault);
  log(LogLevel::error, line.container, runtime.fault->what());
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
