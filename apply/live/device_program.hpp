#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/plan/plan.hpp"

// cgroup v2 has no device list. The runtime attaches an eBPF program, and a device opens only if every
// attached program agrees, so adding one of ours would allow nothing: the runtime's has to be replaced.
namespace vnpu::live {

// struct bpf_insn, on a little-endian machine.
struct Instruction {
  std::uint8_t code = 0;
  std::uint8_t registers = 0;  // The source in the upper half, the destination in the lower.
  std::int16_t offset = 0;
  std::int32_t value = 0;

  bool operator==(const Instruction&) const = default;
};

// A program that allows these character devices and leaves every other verdict to `original`.
[[nodiscard]] std::vector<Instruction> allow_before(const std::vector<Node>& nodes,
                                                    const std::vector<Instruction>& original);

// Replaces each device program of a cgroup by such a one.
void allow_in_attached_programs(const std::string& cgroup, const std::vector<Node>& nodes);

}  // namespace vnpu::live
