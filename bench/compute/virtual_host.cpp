#include "bench/compute/virtual_host.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace vnpu::model {

VirtualHost::VirtualHost() : host_root_(::open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

VirtualContainer& VirtualHost::create(const Terms& terms) {
  VirtualContainer& container = containers_.emplace_back();
  container.lease_id = std::to_string(containers_.size());
  for (int chip = 0; chip < terms.chips; ++chip) {
    container.devices.push_back(
        {.id = chip, .compute_percent = terms.cap, .weight = terms.weight, .priority = terms.priority});
  }
  if (container.devices.front().is_limited())
    container.root = PrivateHost::create_root(container.lease_id, container.devices);
  return container;
}

void VirtualHost::start(VirtualContainer& container, Program program, int chip) {
  machine_.processes.push_back(std::make_unique<Process>(
      machine_, Process::Setup{container.root, chip, &container.account, std::move(program)}));
}

VirtualContainer& VirtualHost::run(const Terms& terms, Program program) {
  VirtualContainer& container = create(terms);
  start(container, std::move(program));
  return container;
}

void VirtualHost::kill(const VirtualContainer& container) {
  for (const auto& process : machine_.processes) {
    if (process->setup().account == &container.account) process->kill();
  }
}

void VirtualHost::set_paused(const VirtualContainer& container, bool is_paused) {
  for (const auto& process : machine_.processes) {
    if (process->setup().account == &container.account) process->is_paused = is_paused;
  }
}

void VirtualHost::enter_root(const std::string& root) {
  if (root == current_root_) return;
  if (::fchdir(host_root_.get()) != 0 || ::chroot(("." + root).c_str()) != 0) throw os_error("enter", root);
  current_root_ = root;
}

void VirtualHost::pass(Nanos time) {
  const Nanos end = machine_.now + time;
  while (!machine_.processes.empty()) {
    Process& next = **std::ranges::min_element(machine_.processes, {}, &Process::runs_at);
    if (next.runs_at() > end) break;
    machine_.now = std::max(machine_.now, next.runs_at());
    enter_root(next.setup().root);
    next.resume();
  }
  enter_root("");
  machine_.chips.advance(machine_.now = end);
}

std::vector<double> VirtualHost::shares_over(Nanos time) {
  std::vector<double> shares;
  for (const VirtualContainer& container : containers_) shares.push_back(container.account.busy_ns);
  pass(time);
  for (std::size_t index = 0; index < shares.size(); ++index)
    shares[index] = 100 * (containers_[index].account.busy_ns - shares[index]) / static_cast<double>(time);
  return shares;
}

}  // namespace vnpu::model
