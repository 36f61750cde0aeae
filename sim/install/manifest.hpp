// The manifest lists what 'up' made. Each path is written down before it is made, so 'down' finds it after
// any crash.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace vnpu::sim {

inline const std::string state_folder = "/var/lib/vnpu-sim";
inline const std::string control_socket_path = state_folder + "/control.sock";

namespace manifest {

// Makes the missing parents of a path that must not exist yet, and records them and the path.
void announce(const std::string& path);
void add_file(const std::string& path, std::string_view bytes, mode_t mode);

// Removes what was recorded, and returns whether there was a record. A directory stays if somebody else has
// put something in it.
bool remove_all();

}  // namespace manifest
}  // namespace vnpu::sim
