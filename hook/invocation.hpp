#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vnpu::hook {

enum class Stage { help, version, prestart, poststop };

// The part of an OCI state that we use.
struct State {
  std::string id;
  std::string bundle;
  int pid = 0;  // Of the container's init; 0 once it has stopped.
};

// What the runtime tells a hook: its arguments, and the container's state.
struct Invocation {
  Stage stage = Stage::help;
  std::string lease;  // Empty when there is no shim.
  State state;        // Empty until a stage has read it.

  // What to log under.
  [[nodiscard]] std::string label() const { return state.id.empty() ? "hook" : state.id; }
};

[[nodiscard]] Invocation parse_invocation(const std::vector<std::string_view>& arguments);

[[nodiscard]] std::string read_standard_input();
[[nodiscard]] State parse_state(std::string_view text, Stage stage);

}  // namespace vnpu::hook
