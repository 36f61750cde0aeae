#pragma once

#include <optional>

#include "core/base/error.hpp"
#include "core/base/unique_fd.hpp"
#include "core/plan/plan.hpp"

namespace vnpu::live {

// A container whose runtime has made its mounts and waits for the hooks before pivot_root. Its mount
// namespace then still shows the host's files, with the container's own below the rootfs.
class LiveContainer {
 public:
  // Refuses a container that is in no such state.
  LiveContainer(const Container& container, int init_pid);

  // Everything but the plan's variables, which the runtime has already read. A failure needs no undoing: the
  // runtime then ends the container, and the mounts and device rules go with it.
  void apply(const Plan& plan) const;

 private:
  // Returns why the library links could not be made, which the container can do without.
  [[nodiscard]] std::optional<Error> add_files(const Plan& plan) const;

  const Container& container_;
  int init_pid_;
  UniqueFd own_mounts_;
  UniqueFd its_mounts_;
};

}  // namespace vnpu::live
