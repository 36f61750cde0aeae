#include "core/runtime/real_runtime.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/config.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu {
namespace {

// The choice is the target of a symbolic link, so that one system call reads it.
constexpr const char* last_choice_link = "/run/vnpu-runtime/runtime";
constexpr std::string_view no_runtime_named = "(default)";

// CRI-O's own packages, k3s and RKE2 keep their runtimes outside the standard directories.
constexpr std::string_view engine_directories =
    "/usr/libexec/crio:/var/lib/rancher/k3s/data/current/bin:/var/lib/rancher/rke2/bin";

std::string read_choice(RealRuntime& runtime) {
  const std::optional<std::string> last = read_link(last_choice_link);
  const bool last_was_default = !last || *last == no_runtime_named;
  try {
    const std::string text = read_file(config_file, max_config_bytes).value_or("");
    // Every command of every container comes this way, and most files do not set the key.
    if (last_was_default && !contains(text, "\"runtime\"") && !contains(text, "\\u"))
      return std::string(no_runtime_named);
    std::string choice = configured_runtime(text);
    if (choice.empty()) choice = no_runtime_named;
    if (choice == last) return choice;
    // The choice names a program that runs as root, so it counts only if nobody else can have written it.
    if (!last_was_default || choice != no_runtime_named)
      (void)PathChecker(is_rootless()).read(config_file, max_config_bytes);
    runtime.new_choice = choice;
    return choice;
  } catch (const Error& error) {
    if (!last) runtime.fault = error;
    return last.value_or(std::string(no_runtime_named));
  }
}

Error missing_runtime(const std::string& name) {
  return {"cannot find the real runtime " + quote(name), "there is no such program, other than this one",
          fmt::format(R"(install it, or set "runtime" in {})", config_file)};
}

}  // namespace

RealRuntime find_real_runtime(std::string_view search_path, const char* shim) {
  RealRuntime runtime;
  const auto found = [&](std::string_view name) {
    runtime.path = find_program(name, search_path, shim);
    if (runtime.path.empty()) runtime.path = find_program(name, engine_directories, shim);
    return !runtime.path.empty();
  };
  if (const std::string choice = read_choice(runtime); choice != no_runtime_named) {
    if (found(choice)) return runtime;
    runtime.fault = missing_runtime(choice);
  }
  runtime.is_fallback = true;
  if (found("runc") || found("docker-runc") || found("crun")) return runtime;
  throw runtime.fault.value_or(missing_runtime("runc"));
}

void remember_runtime_choice(const RealRuntime& runtime) noexcept {
  if (!runtime.new_choice) return;
  try {
    make_directories(parent_path(last_choice_link), 0755);
    const std::string sibling = fmt::format("{}.{}", last_choice_link, ::getpid());
    if (::symlink(runtime.new_choice->c_str(), sibling.c_str()) != 0 ||
        ::rename(sibling.c_str(), last_choice_link) != 0) {
      ::unlink(sibling.c_str());
    }
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace vnpu
