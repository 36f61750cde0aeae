#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/grant/grant.hpp"
#include "core/plan/make_plan.hpp"

namespace vnpu {

struct StartOptions {
  std::string runtime_root;  // The real runtime's --root, a label.
  bool restoring = false;    // From a checkpoint, which only whole chips survive.
  bool rootless = false;
};

// Request, grant and plan for one container that wants NPUs. Until keep() is called, going out of scope
// gives everything back. On a read-only Host it reserves and writes nothing.
class Start {
 public:
  Start(Host& host, const Container& container, const Request& request, const StartOptions& options);
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;
  ~Start();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Lease& lease() const { return grant_.lease; }  // Rootless it has devices, but no id.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return grant_.warnings; }

  // The plan has been applied: logs the grant, and sees to slices that other containers left. A caller
  // that cannot fork says how to have a detached process do that.
  void keep(const std::function<void()>& reclaim_elsewhere = {});

 private:
  void give_back() noexcept;

  Host& host_;
  Grant grant_;
  Plan plan_;
  bool settled_ = false;
};

// "chips 2, 5 with 8 GiB each" or "slice 100 (vir05_1c_16g) of chip 0".
[[nodiscard]] std::string describe_grant(const Lease& lease);

}  // namespace vnpu
