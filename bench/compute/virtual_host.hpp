#pragma once

#include <deque>
#include <string>
#include <vector>

#include "bench/compute/private_host.hpp"
#include "bench/compute/virtual_process.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu::model {

// With none of these, a container gets no library.
struct Terms {
  int weight = 0;
  Priority priority = Priority::normal;
  int cap = 0;
  int chips = 1;
};

struct VirtualContainer {
  std::string lease_id;
  std::string root;
  std::vector<GrantedDevice> devices;
  sim::Account account;
};

// This is a host whose containers run in virtual time, so every run gives the same figures on any machine.
// The containers' files are real (PrivateHost).
class VirtualHost {
 public:
  VirtualHost();

  VirtualContainer& create(const Terms& terms);
  void start(VirtualContainer& container, Program program, int chip = 0);
  VirtualContainer& run(const Terms& terms, Program program);
  void kill(const VirtualContainer& container);
  void set_paused(const VirtualContainer& container, bool is_paused);

  void pass(Nanos time);
  // Lets time pass, and returns the percentage of it that each container's kernels took, in the order of
  // creation.
  std::vector<double> shares_over(Nanos time);

  [[nodiscard]] Machine& machine() { return machine_; }

 private:
  void enter_root(const std::string& root);

  PrivateHost files_;
  Machine machine_;
  std::deque<VirtualContainer> containers_;
  UniqueFd host_root_;
  std::string current_root_;
};

}  // namespace vnpu::model
