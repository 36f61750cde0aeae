#pragma once

#include <string>

#include "core/lease/store.hpp"

namespace vnpu {

// Hands a lease from the process that started a container to the container's init.
void tie_lease(const LeaseStore& store, const std::string& id, int init_pid);

}  // namespace vnpu
