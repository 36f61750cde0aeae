#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "core/lease/lease.hpp"

namespace vnpu {

inline constexpr const char* state_folder = "/var/lib/vnpu-runtime";

// A lease of which neither copy can be read.
struct DamagedLease {
  std::string id;
  std::string problem;
  bool newer_format = false;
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
//
// Reading needs no lock. Deciding on what was read, and changing anything, needs lock().
class LeaseStore {
 public:
  explicit LeaseStore(std::string folder = state_folder) : folder_(std::move(folder)) {}

  // Short, and never held across a driver call. The kernel releases it however its holder ends.
  [[nodiscard]] UniqueFd lock() const;
  // Held across the driver calls that make or destroy a slice on this chip. Taken before lock(), never after.
  // None if another process keeps it for the whole wait.
  [[nodiscard]] UniqueFd lock_chip(int chip, std::chrono::seconds wait) const;

  [[nodiscard]] LeaseListing list() const;
  [[nodiscard]] std::optional<Lease> find(const std::string& id) const;
  // The leases labelled with a container id, found without reading the others.
  [[nodiscard]] std::vector<Lease> labelled(const std::string& container) const;

  void write(const Lease& lease) const;
  void remove(const std::string& id) const;
  // Removes what a process killed half-way left, and damaged leases from before this boot.
  void sweep_debris() const;

  [[nodiscard]] std::string container_folder(const std::string& id) const;
  [[nodiscard]] std::string lease_file(const std::string& id) const;
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  [[nodiscard]] UniqueFd take_lock(const std::string& name, std::chrono::seconds wait) const;
  [[nodiscard]] std::vector<std::string> ids() const;
  [[nodiscard]] std::string spare_link(const std::string& id) const;
  void read_into(const std::string& id, LeaseListing& listing) const;
  void write_spare(Lease lease, std::string text) const;

  std::string folder_;
};

// Random, after a short hash of the container id that only speeds up labelled().
[[nodiscard]] std::string new_lease_id(const std::string& container);
[[nodiscard]] bool is_lease_id(std::string_view text);

}  // namespace vnpu
