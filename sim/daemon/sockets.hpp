#pragma once

#include <sys/types.h>

#include <string>

#include "core/base/unique_fd.hpp"

namespace vnpu::sim {

[[nodiscard]] UniqueFd listen_at(const std::string& path, int type, mode_t mode);
// Returns no descriptor if nobody listens there.
[[nodiscard]] UniqueFd connect_to(const std::string& path, int type);

[[nodiscard]] std::string receive_until_end(int socket);
void send_and_end(int socket, const std::string& bytes);

}  // namespace vnpu::sim
