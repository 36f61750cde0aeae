#pragma once

#include "core/commit/commit.hpp"
#include "core/commit/reclaim.hpp"
#include "core/host/preview.hpp"
#include "core/host/read_host.hpp"
#include "tests/unit/core/fake_driver.hpp"

namespace vnpu {

// Real leases in a scratch directory, over a fake driver. This process holds every lease and lives on, as a
// server would.
class FakeHost : public testing::Test {
 protected:
  Lease acquire_for(const StringMap& env) {
    const Request request = parse_request({.env = env});
    Snapshot snapshot = read_snapshot(host);
    const auto draft = [&](const Decision&) {
      return Lease{.holder = this_process_as_holder(),
                   .automatic = request.devices.kind == DeviceSelection::automatic,
                   .container = "same-id"};
    };
    Lease lease = acquire(host, request, {}, draft, snapshot).lease;
    lease.holder.is_container = true;
    store.write(lease);
    return lease;
  }

  // The lease's id, or "" if the start is refused.
  std::string start(const StringMap& env) {
    std::string id;
    refusal_of([&] { return id = acquire_for(env).id; });
    return id;
  }

  std::string start_slice(const std::string& chip) {
    return start({{devices_variable, chip}, {template_variable, FakeDriver::shape}});
  }

  // What a start gets, or the kind and line of its refusal.
  std::string started(const StringMap& env) {
    return outcome_of([&] { return describe_grant(acquire_for(env)); });
  }

  // The same for `explain`.
  std::string previewed(const StringMap& env) {
    return outcome_of([&] {
      Snapshot snapshot = read_snapshot(host);
      const Decision decision = preview(host, parse_request({.env = env}), {}, snapshot);
      return describe_devices(decision.devices, decision.new_template);
    });
  }

  void end(const std::string& id) {
    if (auto lease = store.find(id)) {
      lease->holder.process.start_time += 100;
      store.write(*lease);
    }
  }

  void collect() { reclaim_all(host, BusySlices::skip); }

  ScratchFolder folder;
  FakeDriver driver{folder};
  LeaseStore store{folder / "state"};
  HostHandles host{Config(), driver, store, folder / "dev", {}};

 private:
  template <class Action>
  static std::string outcome_of(const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      return fmt::format("{}: {}", name_of(error.refusal().kind), error.what());
    }
  }
};

}  // namespace vnpu
