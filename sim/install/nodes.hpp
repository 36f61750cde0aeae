// The simulated host's device nodes.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "sim/options/setup.hpp"

namespace vnpu::sim {

class Nodes {
 public:
  explicit Nodes(const Setup& setup);

  // Enters every node in the manifest, those of all possible slices included.
  void announce() const;
  // Makes the control nodes and the nodes of the present chips afresh.
  void make_fixed(const std::vector<Chip>& chips) const;
  void set_chip(int id, bool exists) const;
  void set_slice(int id, bool exists) const;

 private:
  struct Node {
    std::string path;
    unsigned minor;
  };

  void make(const Node& node) const;

  std::vector<Node> fixed_;
  std::vector<int> possible_slices_;
  mode_t mode_;
  uid_t owner_;
  gid_t group_;
};

}  // namespace vnpu::sim
