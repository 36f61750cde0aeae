#pragma once

namespace vnpu {

// Has the driver forget the containers that have ended. From Linux 5.17 on it does not hear of their end, and
// it knows them by the address of their mount namespace, so a new container could inherit an old one's chips.
void sweep_ended_namespaces() noexcept;

}  // namespace vnpu
