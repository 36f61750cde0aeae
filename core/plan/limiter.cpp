#include "core/plan/limiter.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "abi/container_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/root_dir.hpp"
#include "core/oci/mounted_file.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_library_bytes = 16 << 20;

#if defined(__aarch64__)
constexpr int native_machine = EM_AARCH64;
#elif defined(__x86_64__)
constexpr int native_machine = EM_X86_64;
#else
#error "Ascend drivers exist for x86-64 and arm64 only"
#endif

bool is_whole_native_library(const std::string& bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  // The section table comes last, so a truncated file lacks it.
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_DYN &&
         header.e_machine == native_machine &&
         header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize <= bytes.size();
}

std::string read_limiter(const char* path_inside) {
  const std::string path = private_path(base_name(path_inside));
  auto bytes = read_file(path, max_library_bytes);
  if (!bytes || !is_whole_native_library(*bytes)) {
    throw Error("cannot enforce the limit",
                fmt::format("{} is {}", path, bytes ? "not a library for this machine" : "missing"),
                "install vnpu-runtime again");
  }
  return std::move(*bytes);
}

// From the user's mounts if one covers the file, or else from the image.
std::string read_earlier_preload(const Container& container) {
  if (container.mounts_over(preload_file)) return read_mounted_preload(container);
  if (container.rootfs.empty()) return "";
  return RootDir(container.rootfs).read(preload_file, max_preload_bytes).value_or("");
}

}  // namespace

LimiterInputs find_limiter_inputs(const Container& container, bool memory, bool compute) {
  for (const Mount& mount : container.mounts) {
    if (!is_within(mount.destination, container_layout::folder)) continue;
    throw Error("cannot enforce the limit",
                fmt::format("the container has a mount of its own at {}", mount.destination),
                "mount that elsewhere");
  }
  return {.memory_library = memory ? read_limiter(container_layout::memory_library) : "",
          .compute_library = compute ? read_limiter(container_layout::compute_library) : "",
          .earlier_preload = read_earlier_preload(container)};
}

void plan_limiter(const std::vector<GrantedDevice>& devices, LimiterInputs inputs,
                  const std::string& lease_folder, Plan& plan) {
  if (std::ranges::none_of(devices, &GrantedDevice::is_limited)) return;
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

  std::string preload;
  for (const auto& [path, bytes] : {std::pair(container_layout::memory_library, &inputs.memory_library),
                                    std::pair(container_layout::compute_library, &inputs.compute_library)}) {
    if (bytes->empty()) continue;
    add_text(on_host(path), std::move(*bytes), 0555);
    preload += fmt::format("{}\n", path);
  }
  add_text(lease_folder + "/ld.so.preload", preload + inputs.earlier_preload, 0444);

  plan.mounts.push_back(read_only_bind(on_host(container_layout::folder), container_layout::folder));
  // Hardened hosts mount /var noexec, and the loader would then skip the library with a mere warning.
  plan.mounts.back().options.emplace_back("exec");
  plan.mounts.push_back({"tmpfs",
                         container_layout::ledger_folder,
                         "tmpfs",
                         {"nosuid", "nodev", "noexec", "mode=0777",
                          fmt::format("size={}k", container_layout::ledger_folder_kib), "nr_inodes=1024"}});
  plan.mounts.push_back(read_only_bind(lease_folder + "/ld.so.preload", preload_file));
}

}  // namespace vnpu
