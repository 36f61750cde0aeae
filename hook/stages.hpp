#pragma once

#include "hook/invocation.hpp"

// Each confines the process, and fills in the invocation's state.
namespace vnpu::hook {

// With --lease: the shim has granted and applied everything.
void tie_to_container(Invocation& call);
void end_lease(Invocation& call);

// Without.
void give_npus(Invocation& call);
void end_leases_of_container(Invocation& call);

}  // namespace vnpu::hook
