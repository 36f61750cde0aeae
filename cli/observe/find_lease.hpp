#pragma once

#include <string>

#include "core/lease/store.hpp"

namespace vnpu {

// The name that people know a container by: "web", "4eacb03d3ccc" or "default/demo/main". It is not escaped.
// `engine_name` is the name that Docker or Podman has for it, and may be empty.
[[nodiscard]] std::string container_label(const Lease& lease, const std::string& engine_name);

// Whether a user's word can mean this container. The word can be its name, its id or the start of its id, its
// lease, "pid:N", or for a pod POD, NAMESPACE/POD, POD/CONTAINER or NAMESPACE/POD/CONTAINER.
[[nodiscard]] bool answers_to(const Lease& lease, const std::string& engine_name, const std::string& word);

// The lease of the one living container that a user's word means. A whole name or id wins over the start of
// an id, as in Docker. If there is no such container or more than one, this throws "cannot VERB 'word': ...".
[[nodiscard]] Lease find_running_lease(const LeaseStore& store, const std::string& word,
                                       std::string_view verb);

}  // namespace vnpu
