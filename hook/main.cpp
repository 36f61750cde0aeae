// vnpu-hook prestart|poststop --lease ID, with the container's state on standard input.
#include <unistd.h>

#include <array>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/log.hpp"
#include "core/grant/reclaim.hpp"
#include "core/lease/tie.hpp"
#include "core/start/this_host.hpp"

namespace vnpu {
namespace {

Json read_state() {
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0;
       text.size() < (4 << 20) && (count = ::read(STDIN_FILENO, piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), count);
  }
  return parse_json(text, "the container's state");
}

void run_hook(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3 || (arguments[0] != "prestart" && arguments[0] != "poststop") ||
      arguments[1] != "--lease") {
    throw Error("cannot run", "the arguments are wrong", "use vnpu-hook prestart|poststop --lease ID");
  }
  const Json state = read_state();
  if (arguments[0] == "prestart") {
    tie_lease(LeaseStore(), arguments[2], state.at("pid"));
  } else {
    ThisHost machine(load_config_or_defaults());
    release(machine.host, arguments[2]);
  }
}

}  // namespace
}  // namespace vnpu

int main(int argc, char** argv) {
  try {
    vnpu::run_hook({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    vnpu::log(vnpu::LogLevel::error, "hook", vnpu::error_line(error));
    (void)std::fprintf(stderr, "vnpu-hook: %s\n", vnpu::error_line(error).c_str());
    return 1;
  }
}
