#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "device-plugin/driver_watch.hpp"
#include "device-plugin/kubelet/allocator.hpp"
#include "device-plugin/model/grant_book.hpp"
#include "device-plugin/model/node.hpp"
#include "device-plugin/model/unused_grants.hpp"

namespace vnpu::plugin {

// Reads the configuration, the leases and kubelet's checkpoint afresh for each question, and has the model
// answer it. It never waits for the driver or for kubelet. Any thread may call it.
class NodeKeeper final : public Allocator {
 public:
  explicit NodeKeeper(const DriverWatch& driver) : driver_(driver) {}

  [[nodiscard]] DeviceIds prefer(const std::string& resource, const PreferenceQuery& query) override;
  [[nodiscard]] StringMap allocate(const std::string& resource, const DeviceIds& ids) override;

  // If something cannot be read, it offers only what pods hold already, and its notes say why.
  [[nodiscard]] NodeOffers offers();

  // Takes in what kubelet says that containers hold. Returns the uids of the recorded pods that may have
  // ended.
  [[nodiscard]] std::set<std::string> compare_with(const std::vector<Holding>& holdings);

  [[nodiscard]] std::string kubelet_root() const;

 private:
  void read_host();
  [[nodiscard]] Node node() const;

  const DriverWatch& driver_;
  mutable std::mutex mutex_;
  Snapshot host_;
  GrantBook grants_;
  GrantBook::Time preferred_at_;
  UnusedGrants unused_grants_;
};

}  // namespace vnpu::plugin
