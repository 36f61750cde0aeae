#include "core/plan/limiter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "abi/container_layout.hpp"
#include "core/base/files.hpp"
#include "core/sharing/terms.hpp"

namespace vnpu {
namespace {

// The container sees each chip's directory read-only, and its own page a second time as a writable file.
void plan_sharing(const std::string& lease_folder, Plan& plan) {
  if (plan.sharing.empty()) return;
  const auto add_mount_point = [&](GeneratedFile::Kind kind, const std::string& path_inside) {
    plan.files.push_back({.kind = kind, .path = lease_folder + path_inside, .mode = 0755});
  };
  const auto add_mount = [&](std::string source, std::string destination, const char* access) {
    plan.mounts.push_back({std::move(source),
                           std::move(destination),
                           "bind",
                           {"bind", access, "nosuid", "nodev", "noexec", "rprivate"}});
  };
  add_mount_point(GeneratedFile::folder, container_layout::sharing_folder);
  for (const SharingTerms& terms : plan.sharing) {
    const std::string directory = fmt::format("{}/{}", container_layout::sharing_folder, terms.device);
    const std::string own_page = directory + container_layout::own_page_suffix;
    add_mount_point(GeneratedFile::folder, directory);
    add_mount_point(GeneratedFile::text, own_page);
    add_mount(sharing_directory(terms.device), directory, "ro");
    add_mount(slot_link(terms.device, base_name(lease_folder)), own_page, "rw");
  }
}

}  // namespace

std::vector<DeviceLimit> live_limits_of(const std::vector<GrantedDevice>& devices, bool memory_by_scheduler) {
  std::vector<DeviceLimit> limits;
  limits.reserve(devices.size());
  for (const GrantedDevice& device : devices) {
    limits.push_back({.device = static_cast<std::uint32_t>(device.id),
                      .memory_bytes = device.memory_limit,
                      .compute_percent = static_cast<std::uint32_t>(device.compute_percent),
                      .set_by_scheduler = memory_by_scheduler});
  }
  return limits;
}

void plan_limiter(const std::vector<GrantedDevice>& devices, bool memory_by_scheduler,
                  const LimiterInputs& inputs, const std::string& lease_folder, Plan& plan) {
  plan.files_directory = lease_folder;
  const auto on_host = [&](const char* path_inside) { return lease_folder + path_inside; };
  const auto add_text = [&](std::string path, std::string content, mode_t mode) {
    plan.files.push_back({.path = std::move(path), .mode = mode, .content = std::move(content)});
  };
  plan.files.push_back(
      {.kind = GeneratedFile::folder, .path = on_host(container_layout::folder), .mode = 0755});
  // runc gives a tmpfs the mode of its mount point. Not sticky: any user must be able to replace a damaged
  // ledger.
  plan.files.push_back(
      {.kind = GeneratedFile::folder, .path = on_host(container_layout::ledger_folder), .mode = 0777});

  std::string limits = fmt::format("{}\n", container_layout::limits_header);
  for (const GrantedDevice& device : devices)
    limits += fmt::format("device {} {} {}\n", device.id, device.memory_limit, device.compute_percent);
  add_text(on_host(container_layout::limits_file), limits, 0444);
  add_text(on_host(container_layout::live_limits_file),
           encode_live_limits(live_limits_of(devices, memory_by_scheduler)), 0644);

  std::string preload;
  const auto add_library = [&](const char* path, const std::string& bytes) {
    add_text(on_host(path), bytes, 0555);
    preload += fmt::format("{}\n", path);
  };
  if (std::ranges::any_of(devices, [](const GrantedDevice& device) { return device.memory_limit != 0; }))
    add_library(container_layout::memory_library, inputs.memory_library);
  plan.sharing = sharing_terms_of(devices);
  if (!plan.sharing.empty()) add_library(container_layout::compute_library, inputs.compute_library);
  add_text(lease_folder + "/ld.so.preload", preload + inputs.earlier_preload.text, 0444);
  if (inputs.earlier_preload.is_private) {
    plan.advice.push_back(
        {"the entries of its /etc/ld.so.preload were left out, because not every user may read that file",
         "give the file mode 0644"});
  }

  plan.mounts.push_back(read_only_bind(on_host(container_layout::folder), container_layout::folder));
  // Hardened hosts mount /var noexec, and the loader would then skip the library with a mere warning.
  plan.mounts.back().options.emplace_back("exec");
  plan.mounts.push_back({"tmpfs",
                         container_layout::ledger_folder,
                         "tmpfs",
                         {"nosuid", "nodev", "noexec", "mode=0777",
                          fmt::format("size={}k", container_layout::ledger_folder_kib), "nr_inodes=1024"}});
  plan_sharing(lease_folder, plan);
  plan.mounts.push_back(read_only_bind(lease_folder + "/ld.so.preload", preload_file));
}

}  // namespace vnpu
