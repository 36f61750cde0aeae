#include "apply/live/sharing_mounts.hpp"

#include <fcntl.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/new_syscalls.hpp"

namespace vnpu::live {
namespace {

// These are OPEN_TREE_CLONE and MOVE_MOUNT_F_EMPTY_PATH, which older headers lack.
constexpr unsigned copy_the_tree = 1;
constexpr unsigned source_is_descriptor = 4;

}  // namespace

SharingMounts::SharingMounts(const std::vector<SharingTerms>& terms) {
  for (const SharingTerms& each : terms) {
    const long copy = ::syscall(open_tree_call, AT_FDCWD, sharing_directory(each.device).c_str(),
                                copy_the_tree | O_CLOEXEC);
    copies_.push_back({each.device, UniqueFd(static_cast<int>(copy))});
  }
}

void SharingMounts::make_visible() const {
  for (const auto& [device, mount] : copies_) {
    const std::string directory = sharing_directory(device);
    if (stat_path(sharing_policy_file(device)) ||
        ::syscall(move_mount_call, mount.get(), "", AT_FDCWD, directory.c_str(), source_is_descriptor) == 0) {
      continue;
    }
    throw Error(fmt::format("cannot share the time of NPU {}", device),
                fmt::format("{} was mounted only now, and this kernel cannot pass it on", directory),
                "start the container again");
  }
}

}  // namespace vnpu::live
