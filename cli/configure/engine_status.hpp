#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"

// The state of the host's container engines, as values. Nothing here changes a file or throws for a broken
// one.
namespace vnpu {

// The real runtime as the shim would find it.
struct RuntimeStatus {
  std::string path;          // It is empty if there is none, and then no container starts through the shim.
  bool is_fallback = false;  // The configuration names no runtime.
  // Why NPU containers cannot start. If there is a path too, containers without NPUs still start.
  std::optional<Refusal> fault;
};

// `search_path` is the PATH that the shim would inherit.
[[nodiscard]] RuntimeStatus runtime_status(std::string_view search_path);

struct RuntimeVersion {
  std::string line;  // The first line of --version, such as "runc version 1.1.5+ds1".
  std::string name;  // "runc" or "crun".
  std::array<std::uint64_t, 3> numbers{};
};

// Nothing if the program does not answer --version.
[[nodiscard]] std::optional<RuntimeVersion> runtime_version(const std::string& path);

enum class LoadState {
  loaded,       // The engine says so, or it started after the last change, or it has no daemon.
  not_loaded,   // The running daemon lacks the runtime or the default, or the engine ignores its files.
  not_running,  // The daemon is stopped.
  unknown,      // The daemon cannot be asked, and someone else changed its files after it started.
};

struct LoadStatus {
  LoadState state = LoadState::unknown;
  std::optional<Refusal> fault;  // It is set unless the state is `loaded`.
};

struct EngineStatus {
  std::string engine;           // The name as `vnpuctl configure` spells it.
  bool present = false;         // Its program or its configuration is on this host.
  std::string config_file;      // The file that names the runtime 'ascend', else the service's main file.
  std::string ascend_path;      // The program behind the runtime 'ascend'; empty if there is no such runtime.
  std::string default_runtime;  // It is empty for the engine's built-in choice.
  bool configured = false;      // The runtime 'ascend' is a vnpu-runtime that exists.
  bool is_default = false;      // The default runtime is a vnpu-runtime.
  bool running = false;
  std::vector<std::string> service_arguments;
  std::string data_root;  // It is empty for CRI-O and Podman.
  RuntimeStatus runtime;

  std::optional<Refusal> unreadable;  // Why the files cannot be read.
  bool may_serve_unread = false;      // With unreadable files, nothing shows that it lacks the runtime now.
  std::optional<Refusal> not_configured;   // Why `configured` is false, though the files can be read.
  LoadStatus load;                         // It is looked at only if `configured`.
  std::optional<Refusal> cri_disabled;     // containerd has the runtime, but its CRI is turned off.
  std::optional<Refusal> cgroup_mismatch;  // The runtime's cgroup driver is not the kubelet's.
  std::vector<Refusal> vendor_uses;        // Huawei's runtime is still in use under another name.
};

// One entry for each engine that `vnpuctl configure` knows. It asks running daemons, for at most 20 s each
// time.
[[nodiscard]] std::vector<EngineStatus> engine_statuses();

// Docker's data root, from the service's flags or its file. It asks no daemon.
[[nodiscard]] std::string docker_data_root();

namespace configure {

struct Engine;
struct Installation;

// Whether the engine has loaded what its files say about the runtime 'ascend'.
[[nodiscard]] LoadStatus load_status(const Engine& engine, const Installation& installation);

// The default runtime by the service's flag or the files.
[[nodiscard]] std::string default_runtime_of(const Installation& installation);

}  // namespace configure
}  // namespace vnpu
