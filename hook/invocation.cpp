#include "hook/invocation.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/oci/spec.hpp"

namespace vnpu::hook {
namespace {

Error bad_arguments(std::string_view cause) {
  return {"cannot run", cause, "use 'vnpu-hook prestart|poststop [--lease ID]'"};
}

Error bad_state(std::string_view cause) {
  return {"cannot read the container's state", cause,
          "have an OCI runtime run this program, as a prestart or createRuntime hook and as a poststop hook"};
}

Stage parse_stage(std::string_view word) {
  if (word == "prestart" || word == "createRuntime") return Stage::prestart;
  if (word == "poststop") return Stage::poststop;
  if (word == "--help" || word == "-h") return Stage::help;
  if (word == "--version") return Stage::version;
  throw bad_arguments(quote(word) + " is not a stage");
}

}  // namespace

Invocation parse_invocation(const std::vector<std::string_view>& arguments) {
  if (arguments.empty()) throw bad_arguments("no stage is named");
  Invocation call{.stage = parse_stage(arguments[0])};
  if (arguments.size() == 1) return call;
  if (arguments[1] != "--lease") throw bad_arguments(quote(arguments[1]) + " is not an option");
  // An empty id must not turn into the standalone mode.
  if (arguments.size() != 3 || arguments[2].empty()) throw bad_arguments("--lease takes one id");
  call.lease = arguments[2];
  return call;
}

std::string read_standard_input() {
  if (::isatty(STDIN_FILENO) != 0) throw bad_state("standard input is a terminal");
  std::string text;
  std::array<char, 4096> piece{};
  // The state repeats the spec's annotations, so it has the spec's limit.
  while (text.size() <= max_spec_bytes) {
    const ssize_t count = ::read(STDIN_FILENO, piece.data(), piece.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) throw os_error("read", "the container's state");
    if (count > 0) text.append(piece.data(), count);
  }
  throw bad_state("it is larger than " + format_bytes(max_spec_bytes));
}

State parse_state(std::string_view text, Stage stage) {
  if (trim(text).empty()) throw bad_state("standard input is empty");
  const Json json = parse_json(text, "the container's state");
  State state{.id = text_member(json, "id"), .bundle = text_member(json, "bundle")};
  if (state.id.empty()) throw bad_state("it has no id");
  if (stage == Stage::poststop) return state;
  const Json& pid = member(json, "pid");
  if (!pid.is_number_unsigned() || pid == 0 || pid.get<std::uint64_t>() > INT_MAX)
    throw bad_state("it names no process");
  state.pid = pid.get<int>();
  return state;
}

}  // namespace vnpu::hook
