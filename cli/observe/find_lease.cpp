#include "cli/observe/find_lease.hpp"

#include <algorithm>
#include <functional>

#include "cli/observe/engine_names.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/engine/container_name.hpp"

namespace vnpu {
namespace {

constexpr std::size_t short_id_length = 12;
constexpr std::size_t shortest_id_prefix = 4;

bool is_named_exactly(const Lease& lease, const std::string& engine_name, const std::string& word) {
  return word == container_label(lease, engine_name) || word == lease.container || word == lease.id;
}

struct NamedLease {
  Lease lease;
  std::string engine_name;
};

}  // namespace

std::string container_label(const Lease& lease, const std::string& engine_name) {
  if (lease.pod)
    return fmt::format("{}/{}/{}", lease.pod->namespace_name, lease.pod->name, lease.pod->container);
  if (!engine_name.empty()) return engine_name;
  return lease.container.substr(0, is_engine_id(lease.container) ? short_id_length : 64);
}

bool answers_to(const Lease& lease, const std::string& engine_name, const std::string& word) {
  if (is_named_exactly(lease, engine_name, word)) return true;
  if (word.size() >= shortest_id_prefix && is_engine_id(lease.container) && lease.container.starts_with(word))
    return true;
  if (word == fmt::format("pid:{}", lease.holder.process.pid)) return true;
  return lease.pod && (word == lease.pod->name || word == lease.pod->namespace_name + "/" + lease.pod->name ||
                       word == lease.pod->name + "/" + lease.pod->container);
}

Lease find_running_lease(const LeaseStore& store, const std::string& word, std::string_view verb) {
  const EngineNames names;
  std::vector<NamedLease> found;
  LeaseListing listing = store.list();
  for (Lease& lease : listing.leases) {
    std::string name = names.name_of(lease);
    if (answers_to(lease, name, word) && lease.holder.is_container && !is_gone(lease.holder))
      found.push_back({std::move(lease), std::move(name)});
  }
  const auto is_exact = [&](const NamedLease& one) {
    return is_named_exactly(one.lease, one.engine_name, word);
  };
  if (std::ranges::any_of(found, is_exact)) std::erase_if(found, std::not_fn(is_exact));
  if (found.size() == 1) return std::move(found.front().lease);

  const std::string what = fmt::format("cannot {} {}", verb, quote(word));
  if (found.empty()) {
    throw Error(what, "no running container with an NPU has that name or id",
                "see 'vnpuctl status' for those that run", RefusalKind::bad_request);
  }
  std::vector<std::string> labels(std::min<std::size_t>(found.size(), 5));
  for (std::size_t index = 0; index < labels.size(); ++index)
    labels[index] = container_label(found[index].lease, found[index].engine_name);
  throw Error(what, fmt::format("{} containers match, such as {}", found.size(), join(labels)),
              "give the whole name, or the lease from 'vnpuctl status --json'", RefusalKind::bad_request);
}

}  // namespace vnpu
