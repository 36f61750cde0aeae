#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/commit/commit.hpp"
#include "core/plan/make_plan.hpp"

// The stages in order, for one container that wants NPUs:
//
//     prepare_start -> decide -> commit -> make_plan        reserve_start, for the shim and the hook
//     prepare_start -> decide -> make_plan                  preview_start, for `explain` and rootless engines
namespace vnpu {

struct AuthorizedRequest {
  Request request;
  Config config;  // The defaults if the request gave no reason to read it.
};

// Reads a container's request, and holds it against strict mode. `load` is called only for a container that
// asks for an NPU or has one in its spec, so a broken configuration stops no other container.
[[nodiscard]] AuthorizedRequest read_authorized_request(const Container& container,
                                                        const std::function<LoadedConfig()>& load);

struct StartOptions {
  std::string runtime_root;  // The real runtime's --root, a label.
  std::string engine_name;   // What the engine calls the container, a label.
  bool restoring = false;    // It starts from a checkpoint, which only whole chips survive.
  bool rootless = false;
};

// Everything that is read and checked before anything is reserved.
struct PreparedStart {
  const Container& container;
  StartOptions options;
  Request request;  // With the operator's changes to this container's limits.
  bool limits_were_updated = false;
  std::string restart_key;
  Requester requester;
  HostFiles files;
  Snapshot snapshot;
};

[[nodiscard]] PreparedStart prepare_start(const HostHandles& host, const Container& container,
                                          Request request, const StartOptions& options);

struct PreviewedStart {
  Decision decision;
  Plan plan;
  std::vector<std::string> warnings;
};

// What the start would get. It reserves and writes nothing, and throws a refusal.
[[nodiscard]] PreviewedStart preview_start(const HostHandles& host, PreparedStart start);

// A lease and its plan. Until keep() is called, going out of scope gives the lease back.
class ReservedStart {
 public:
  ReservedStart(const HostHandles& host, Lease lease) : host_(&host), lease_(std::move(lease)) {}
  ReservedStart(ReservedStart&& from) noexcept;
  ReservedStart& operator=(ReservedStart&&) = delete;
  ~ReservedStart();

  [[nodiscard]] const Lease& lease() const { return lease_; }
  // The plan has been applied, so this logs the grant.
  void keep();

  Plan plan;
  std::vector<std::string> warnings;
  // Ended containers have left something that this start had no need to wait for.
  bool leaves_work_for_gc = false;

 private:
  const HostHandles* host_;  // Null once there is nothing to give back.
  Lease lease_;
};

// Throws a refusal. The lease lasts for as long as `holder`, or until it is released.
[[nodiscard]] ReservedStart reserve_start(const HostHandles& host, PreparedStart start, const Holder& holder);

}  // namespace vnpu
