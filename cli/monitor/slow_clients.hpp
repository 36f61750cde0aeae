#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace vnpu {

// cpp-httplib limits the time for each read, so a few clients that trickle bytes could hold all of its
// threads for good. This limits the time for a whole connection. It finds them among our descriptors, because
// no release of the library hands them out.
class SlowClients {
 public:
  explicit SlowClients(int port) : port_(port) {}

  // Call it regularly.
  void cut_off();

 private:
  int port_;
  std::map<std::uint64_t, std::chrono::steady_clock::time_point> first_seen_;  // By the socket's inode.
};

}  // namespace vnpu
