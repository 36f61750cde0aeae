#include "apply/live/device_program.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/new_syscalls.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu::live {
namespace {

// From linux/bpf.h, which the oldest supported systems lack. Each request is the start of a member of
// union bpf_attr, without padding: the kernel takes what is left out as zero.
enum Command { load = 5, attach = 8, detach = 9, open_by_id = 13, describe = 15, query = 16 };
constexpr std::uint32_t device_program_type = 15;
constexpr std::uint32_t device_attach_type = 6;
constexpr std::uint32_t allow_multi = 2;
constexpr std::int32_t character_device = 2;

struct LoadRequest {
  std::uint32_t type, count;
  std::uint64_t instructions, license;
};
struct AttachRequest {
  std::int32_t cgroup, program;
  std::uint32_t type, flags;
};
struct DescribeRequest {
  std::int32_t program;
  std::uint32_t size;
  std::uint64_t description;
};
struct Description {
  std::uint32_t type, id;
  std::uint64_t tag;
  std::uint32_t native_bytes, instruction_bytes;
  std::uint64_t native, instructions;
};
struct QueryRequest {
  std::int32_t cgroup;
  std::uint32_t type, query_flags, attach_flags;
  std::uint64_t ids;
  std::uint32_t count;
  std::array<std::uint32_t, 9> later_members;  // Newer kernels write some of them.
};

enum Opcode : std::uint8_t {
  load_word = 0x61,
  load_wide_constant = 0x18,
  and_constant = 0x57,
  move_constant = 0xb7,
  jump_if_not = 0x55,
  call_helper = 0x85,
  leave = 0x95,
};

constexpr std::size_t most_programs = 64;  // The kernel's limit for one cgroup.
constexpr std::size_t most_instructions = 65536;

Error cannot_open_filter(std::string_view cause) {
  return {"cannot open the container's device filter", cause, "use vnpu-runtime as its runtime"};
}

std::uint64_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

template <class Request>
int bpf(Command command, Request& request, std::string_view doing) {
  const long result = ::syscall(bpf_call, command, &request, sizeof request);
  if (result < 0) throw cannot_open_filter(fmt::format("{} failed: {}", doing, std::strerror(errno)));
  return static_cast<int>(result);
}

std::vector<Instruction> instructions_of(const UniqueFd& program) {
  const auto ask = [&](std::vector<Instruction>& into) {
    Description description{
        .instruction_bytes = static_cast<std::uint32_t>(into.size() * sizeof(Instruction)),
        .instructions = address_of(into.data())};
    DescribeRequest request{program.get(), sizeof description, address_of(&description)};
    bpf(describe, request, "reading its program");
    return description.instruction_bytes / sizeof(Instruction);
  };
  std::vector<Instruction> instructions;
  instructions.resize(std::min(ask(instructions), most_instructions));
  // With net.core.bpf_jit_harden=2 the kernel may copy nothing.
  if (instructions.empty() || ask(instructions) != instructions.size() || instructions[0] == Instruction())
    throw cannot_open_filter("the kernel does not show its program");
  return instructions;
}

UniqueFd load_program(const std::vector<Instruction>& instructions) {
  LoadRequest request{device_program_type, static_cast<std::uint32_t>(instructions.size()),
                      address_of(instructions.data()), address_of("Apache-2.0")};
  return UniqueFd(bpf(load, request, "loading the new program"));
}

}  // namespace

std::vector<Instruction> allow_before(const std::vector<Node>& nodes,
                                      const std::vector<Instruction>& original) {
  // The kernel rewrites these while loading, so a copy would mean something else. No runtime uses them.
  const auto is_rewritten = [](const Instruction& each) {
    return each.code == call_helper || (each.code == load_wide_constant && each.registers >> 4 != 0);
  };
  if (std::ranges::any_of(original, is_rewritten)) throw cannot_open_filter("its program uses calls or maps");

  // r1 points at {access << 16 | type, major, minor}, and must reach the original unchanged.
  std::vector<Instruction> program{
      {load_word, 0x12, 0}, {and_constant, 2, 0, 0xffff}, {load_word, 0x13, 4}, {load_word, 0x14, 8}};
  for (const Node& node : nodes) {
    program.insert(program.end(), {{jump_if_not, 2, 4, character_device},
                                   {jump_if_not, 3, 3, static_cast<std::int32_t>(node.major)},
                                   {jump_if_not, 4, 2, static_cast<std::int32_t>(node.minor)},
                                   {move_constant, 0, 0, 1},
                                   {leave}});
  }
  program.insert(program.end(), original.begin(), original.end());
  return program;
}

void allow_in_attached_programs(const std::string& cgroup, const std::vector<Node>& nodes) {
  const UniqueFd folder(::open(cgroup.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) throw os_error("open", cgroup);
  std::vector<std::uint32_t> ids(most_programs);
  QueryRequest attached{.cgroup = folder.get(),
                        .type = device_attach_type,
                        .ids = address_of(ids.data()),
                        .count = most_programs};
  bpf(query, attached, "listing its programs");
  ids.resize(attached.count);
  for (std::uint32_t id : ids) {
    const UniqueFd old(bpf(open_by_id, id, "opening its program"));
    const UniqueFd replacement = load_program(allow_before(nodes, instructions_of(old)));
    // In this order the cgroup is never without a filter. A lone program is replaced by the first step.
    AttachRequest adding{folder.get(), replacement.get(), device_attach_type, attached.attach_flags};
    bpf(attach, adding, "attaching the new program");
    AttachRequest removing{folder.get(), old.get(), device_attach_type, 0};
    if ((attached.attach_flags & allow_multi) != 0) bpf(detach, removing, "detaching the old program");
  }
}

}  // namespace vnpu::live
