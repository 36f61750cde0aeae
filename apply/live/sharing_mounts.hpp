#pragma once

#include <string>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu::live {

// A chip's tmpfs may be newer than the container's mount namespace, and is then missing there unless the host
// propagates mounts. This class carries it across, so that the plan's bind mounts find their sources.
class SharingMounts {
 public:
  // Call this in the host's mount namespace.
  explicit SharingMounts(const std::vector<SharingTerms>& terms);

  // Call this in the container's mount namespace, before the container has left the host's root.
  void make_visible() const;

 private:
  struct Copy {
    int device;
    UniqueFd mount;  // Kernels before Linux 5.2 cannot make this.
  };

  std::vector<Copy> copies_;
};

}  // namespace vnpu::live
