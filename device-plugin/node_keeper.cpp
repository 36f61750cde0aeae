#include "device-plugin/node_keeper.hpp"

#include <exception>
#include <utility>

#include "core/base/text.hpp"
#include "core/host/read_host.hpp"
#include "device-plugin/messages.hpp"

namespace vnpu::plugin {
namespace {

// kubelet calls Allocate straight after GetPreferredAllocation, so one reading of the host serves both.
constexpr std::chrono::milliseconds one_admission(100);

GrantBook::Time steady_now() { return std::chrono::steady_clock::now(); }

Snapshot read_without_driver() {
  PathChecker paths(is_rootless());
  const ThisHost machine(load_config(paths));
  return read_snapshot(machine.host);
}

Grants read_grants(const std::string& kubelet_root) {
  const auto text = read_kubelet_checkpoint(kubelet_root);
  return text ? grants_in(parse_kubelet_checkpoint(*text)) : Grants();
}

std::string describe_answer(const Answer& answer) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : answer.variables) variables.push_back(fmt::format("{}={}", name, value));
  return fmt::format("answered a request for {} of {} with {}", answer.grant.ids.size(),
                     answer.grant.resource, join(variables, " "));
}

}  // namespace

// The checkpoint is read last, because a container has its grant before it has its lease. It is also read
// when the configuration is broken, so that the ids of running pods stay healthy.
void NodeKeeper::read_host() {
  std::exception_ptr failure;
  try {
    host_ = read_without_driver();
    host_.facts = driver_.facts();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  grants_.read_checkpoint(read_grants(host_.config.kubelet_root), host_.tenancy.live, steady_now());
  if (failure) std::rethrow_exception(failure);
}

Node NodeKeeper::node() const { return {host_, grants_.held(), grants_.with_known_containers()}; }

DeviceIds NodeKeeper::prefer(const std::string& resource, const PreferenceQuery& query) {
  const std::lock_guard lock(mutex_);
  read_host();
  DeviceIds free_ids = query.available;
  for (const std::string& id : query.required) free_ids.erase(id);
  grants_.release(resource, free_ids, steady_now());
  preferred_at_ = steady_now();
  return preferred_ids(node(), resource, query);
}

StringMap NodeKeeper::allocate(const std::string& resource, const DeviceIds& ids) {
  const std::lock_guard lock(mutex_);
  try {
    if (steady_now() - std::exchange(preferred_at_, {}) > one_admission) read_host();
    const Answer answer = allocate_ids(node(), resource, ids);
    grants_.add(answer.grant, steady_now());
    say(describe_answer(answer));
    return answer.variables;
  } catch (const std::exception& error) {
    say(fmt::format("refused a request for {} of {}: {}", ids.size(), resource, error_line(error)));
    throw;
  }
}

NodeOffers NodeKeeper::offers() {
  std::unique_lock lock(mutex_);
  std::optional<std::string> problem;
  try {
    read_host();
  } catch (const std::exception& error) {
    problem = error_line(error);
  }
  const Node now = problem ? Node{.held = grants_.held()} : node();
  lock.unlock();
  NodeOffers result = offers_of(now);
  // Without facts the plugin has just started, and every chip waits for the driver.
  if (!now.host.facts) result.notes.clear();
  if (problem) result.notes.insert("nothing is offered to new pods: " + *problem);
  return result;
}

std::set<std::string> NodeKeeper::compare_with(const std::vector<Holding>& holdings) {
  const std::lock_guard lock(mutex_);
  for (const std::string& line : unused_grants_.update(holdings, host_.tenancy.live, steady_now())) say(line);
  return grants_.unlisted_pods(holdings);
}

std::string NodeKeeper::kubelet_root() const {
  const std::lock_guard lock(mutex_);
  return host_.config.kubelet_root;
}

}  // namespace vnpu::plugin
