// A process with a small limit on file sizes (ulimit -f) can write to a mapped file, but cannot make one of
// the ledger's size. So the hook makes the shared files of the limiters, as holes, before the container
// starts. This is a favour only: without it, the first NPU process makes them.
#pragma once

#include "core/base/unique_fd.hpp"
#include "core/oci/container.hpp"

namespace vnpu::live {

// Does nothing unless the directory is a ledger directory's tmpfs. The files get the directory's owner.
void create_blank_ledgers(const UniqueFd& directory);

// Finds the ledger directory of a container that has its mounts and has not yet left the host's root.
[[nodiscard]] UniqueFd find_ledger_directory(const Container& container, int init_pid);

}  // namespace vnpu::live
