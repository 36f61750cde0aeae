#include "cli/observe/container_files.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "abi/container_layout.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/discover/preload_file.hpp"

namespace vnpu {

// This is how the answers travel from the reader's children.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceUsage, device, used_bytes, refusals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ContainerFiles, devices, ledger, ledger_damaged, preloads_limiter)

namespace {

constexpr std::size_t most_entries_of_dev = 4096;

void read_ledger_into(const RootDir& root, ContainerFiles& files) {
  try {
    const UniqueFd file = root.open_regular(container_layout::ledger_file);
    const auto ledger = file ? read_ledger(file.get()) : std::vector<DeviceUsage>();
    files.ledger_damaged = !ledger;
    if (ledger) files.ledger = *ledger;
  } catch (const Error&) {
    files.ledger_damaged = true;
  }
}

ContainerFiles read_files_of(const Lease& lease, const HostDevices& host_devices) {
  ContainerFiles files;
  try {
    const RootDir root(fmt::format("/proc/{}/root", living_thread_of(lease.holder.process.pid)));
    const GrantedDevice& limits = lease.devices.front();
    files.devices = host_devices.inside(root);
    if (limits.memory_limit != 0) read_ledger_into(root, files);
    if (limits.is_limited()) files.preloads_limiter = preload_is_intact(root, lease.devices);
  } catch (const Error&) {
    return {};
  }
  // A container that has ended meanwhile would seem to have lost its files, and its pid may be another's.
  return runs_here(lease.holder.process) ? files : ContainerFiles();
}

}  // namespace

HostDevices::HostDevices(const DeviceNodes& nodes) : nodes_(nodes) {
  for (const std::vector<int>* ids : {&nodes.chips, &nodes.slices}) {
    for (const int id : *ids) {
      if (const auto node = stat_path("/dev/" + node_name(id))) id_by_number_[node->st_rdev] = id;
    }
  }
}

std::vector<int> HostDevices::inside(const RootDir& root) const {
  const UniqueFd dev = root.resolve("/dev");
  std::set<int> ids;
  std::error_code error;
  std::filesystem::directory_iterator entry(fmt::format("/proc/self/fd/{}", dev.get()), error);
  for (std::size_t seen = 0; entry != end(entry) && seen < most_entries_of_dev;
       ++seen, entry.increment(error)) {
    const std::string path = "/dev/" + entry->path().filename().string();
    const auto named = device_id_of(path);
    struct stat node {};
    if (!named || ::fstat(root.resolve(path).get(), &node) != 0) continue;
    // A node from before a reload of the driver has a number that the host no longer uses.
    const auto numbered = S_ISCHR(node.st_mode) ? id_by_number_.find(node.st_rdev) : id_by_number_.end();
    if (numbered != id_by_number_.end()) {
      ids.insert(numbered->second);
    } else if (nodes_.has_device(*named)) {
      ids.insert(*named);
    }
  }
  return {ids.begin(), ids.end()};
}

std::vector<std::optional<ContainerFiles>> read_container_files(const std::vector<const Lease*>& leases,
                                                                const DeviceNodes& nodes,
                                                                ForkedReader& reader) {
  const HostDevices host_devices(nodes);
  std::vector<ForkedReader::Read> reads;
  reads.reserve(leases.size());
  for (const Lease* lease : leases)
    reads.push_back({lease->id, [&, lease] { return dump_json(read_files_of(*lease, host_devices)); }});
  std::vector<std::optional<ContainerFiles>> files;
  for (const std::optional<std::string>& answer : reader.run(reads)) {
    files.emplace_back();
    if (answer) files.back() = parse_json(*answer, "a container's files").get<ContainerFiles>();
  }
  return files;
}

}  // namespace vnpu
