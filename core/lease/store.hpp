#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "core/lease/lease.hpp"
#include "core/lease/lease_id.hpp"

namespace vnpu {

inline constexpr const char* state_folder = "/var/lib/vnpu-runtime";

// A lease of which neither copy can be read.
struct DamagedLease {
  std::string id;
  std::string problem;
  bool newer_format = false;
  bool has_ended = false;  // The host has restarted since it was written.
};

struct LeaseListing {
  std::vector<Lease> leases;
  std::vector<DamagedLease> damaged;
};

// The leases on disk:
//
//     leases/ID.json    the lease
//     leases/ID.spare   its essentials again, as the target of a link, which cannot be truncated
//     containers/ID/    files made for the container
//     locks/
//     boot              a link whose target is the id of the boot in which a lease was last added
//
// Reading needs no lock. Deciding on what was read, and changing anything, needs lock(). The functions in
// core/commit/lease_changes.hpp are the only callers of those that change a lease.
class LeaseStore {
 public:
  explicit LeaseStore(std::string folder = state_folder) : folder_(std::move(folder)) {}

  // The host-wide lock. It is never held across a driver call or a sync.
  [[nodiscard]] UniqueFd lock() const;
  // Held across the driver calls that destroy this slice. It is taken before lock(), never after. There is no
  // descriptor if another process keeps it for the whole wait.
  [[nodiscard]] UniqueFd lock_slice(int id, std::chrono::seconds wait) const;

  [[nodiscard]] LeaseListing list() const;
  // On a host with many leases, this leaves out those that lie wholly on other chips, unless `is_wanted`
  // accepts their id.
  [[nodiscard]] LeaseListing list_near(const std::vector<int>& chips,
                                       const std::function<bool(const std::string&)>& is_wanted = {}) const;
  [[nodiscard]] std::optional<Lease> find(const std::string& id) const;
  // The leases labelled with a container id, found without reading the others.
  [[nodiscard]] std::vector<Lease> labelled(const std::string& container) const;

  // Adds or replaces a lease without a sync. The caller holds the lock.
  void write(const Lease& lease) const;
  // Makes a written lease last over a power cut. The caller does not hold the lock.
  void sync(const std::string& id) const;
  // Takes the lock, and replaces the lease if it exists and `may_replace` accepts it as it is stored. A lease
  // with a slice is synced before and after, so that no power cut finds it half written.
  bool replace(const Lease& lease, const std::function<bool(const Lease&)>& may_replace) const;
  void remove(const std::string& id) const;

  // Whatever the store holds when a boot first changes it is from an earlier boot. That is the only proof
  // that a damaged lease has ended, so such leases are removed here. The caller holds the lock.
  void note_boot() const;
  // Removes what a process that was killed half-way left. The caller holds the lock.
  void sweep_debris() const;

  [[nodiscard]] std::string container_folder(const std::string& id) const;
  [[nodiscard]] std::string lease_file(const std::string& id) const;
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  [[nodiscard]] UniqueFd take_lock(const std::string& name, std::chrono::seconds wait) const;
  [[nodiscard]] std::vector<std::string> ids() const;
  [[nodiscard]] std::string spare_link(const std::string& id) const;
  [[nodiscard]] std::string boot_link() const { return folder_ + "/boot"; }
  void read_into(const std::string& id, LeaseListing& listing) const;
  void write_spare(Lease lease, std::string text) const;

  std::string folder_;
};

}  // namespace vnpu
