#pragma once

#include <string>
#include <string_view>

#include "core/base/json.hpp"
#include "core/oci/container.hpp"

// The names that Docker and Podman gave their containers, which an OCI runtime is never told. They come from
// the engines' files, so that an engine that hangs holds nothing up. A name is only a label, so each function
// returns "" or null for a file that it cannot read.
namespace vnpu {

[[nodiscard]] Json read_engine_file(const std::string& path);

// The name of a container that is being created. This reads one or two of the engine's files.
[[nodiscard]] std::string engine_name_of(const Container& container, const std::string& bundle);

// Whether an id has the form that Docker, Podman and containerd's CRI use, which is 64 hexadecimal digits.
[[nodiscard]] bool is_engine_id(std::string_view id);

// The directory that holds a directory for each Docker container, by the data root in daemon.json.
[[nodiscard]] std::string docker_containers_directory();
[[nodiscard]] Json docker_record_of(const std::string& id, const std::string& containers_directory);
[[nodiscard]] std::string docker_name_of(const std::string& id, const std::string& containers_directory);

}  // namespace vnpu
