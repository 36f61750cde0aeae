#include "cli/commands/wait.hpp"

#include <thread>

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/readiness/readiness.hpp"
#include "cli/view/output.hpp"
#include "core/decide/idle_host.hpp"
#include "core/host/preview.hpp"
#include "core/host/read_host.hpp"
#include "core/host/seen_chips.hpp"
#include "core/host/share_refusal.hpp"
#include "core/start/start.hpp"

namespace vnpu {
namespace {

constexpr std::chrono::milliseconds between_looks{500};

// A chip that fails or is missing says nothing about the request. With no other chip to stand in for it, it
// is a reason to wait and not to give up.
std::optional<Refusal> refusal_on_idle_host(const HostHandles& host, const PreparedStart& start) {
  // Answers go into the real snapshot, because they are also stored for later starts.
  Snapshot real = start.snapshot;
  for (std::vector<int> asked;;) {
    const Snapshot idle = as_idle_host(real, start.request);
    for (const int chip : asked) {
      if (idle.facts && idle.facts->of(chip).failure) return std::nullopt;
    }
    const Verdict verdict = decide(start.request, start.requester, idle);
    if (const auto* refusal = std::get_if<Refusal>(&verdict)) return *refusal;
    if (const auto* decision = std::get_if<Decision>(&verdict))
      return decision->chips_to_share.empty() ? std::nullopt : noted_share_refusal(host);
    Question question = std::get<Question>(verdict);
    if (question.topic == Question::late_chips) {
      if (!idle.facts || !idle.facts->described().empty() || idle.nodes.chips.empty()) return std::nullopt;
      question = {.topic = Question::reports, .chips = {idle.nodes.chips.front()}};
    }
    answer(host, question, real);
    asked = question.chips;
  }
}

// The driver's device nodes are absent early in a boot and during a reload, and come back by themselves.
std::optional<Refusal> driver_is_away(const HostHandles& host) {
  try {
    if (!read_seen_chips(host).chips.empty()) (void)await_driver_nodes(host);
    return std::nullopt;
  } catch (const Error& error) {
    return error.refusal();
  }
}

// What the request would get now, or why it must wait. Throws if it can never be granted.
std::variant<Decision, Refusal> look(const Container& container, Driver& driver) {
  const AuthorizedRequest asked = read_authorized_request(container, load_config_or_defaults);
  if (!asked.request.wants_npu()) {
    throw Error("nothing to wait for", fmt::format("{} names no NPU", devices_variable),
                fmt::format("give it as for the container, such as -e {}=auto", devices_variable),
                RefusalKind::bad_request);
  }
  const HostHandles host = without_waiting({asked.config, driver});
  if (const std::optional<Refusal> away = driver_is_away(host)) return *away;
  const PreparedStart start = prepare_start(host, container, asked.request, {});
  Refusal for_now;
  try {
    return preview_delivery(host, start).decision;
  } catch (const DriverError& error) {
    return error.refusal();
  } catch (const Error& error) {
    for_now = error.refusal();
  }
  try {
    const std::optional<Refusal> for_good = refusal_on_idle_host(host, start);
    if (for_good) throw Error(*for_good);
  } catch (const DriverError&) {
    return for_now;
  }
  return for_now;
}

}  // namespace

int run_wait(const WaitOptions& options) {
  using std::chrono::steady_clock;
  require_root("see who holds the chips");
  const Container container = options.container.describe();
  require_start_programs(false);
  ThisHost machine(load_config_or_defaults().config);
  const auto began = steady_clock::now();
  for (bool first = true;; first = false) {
    const auto outcome = look(container, machine.driver);
    if (const auto* decision = std::get_if<Decision>(&outcome)) {
      print_line(
          fmt::format("It would get {}.", describe_devices(decision->devices, decision->new_template)));
      for (const std::string& warning : decision->warnings) print_warning(warning);
      return exit_fine;
    }
    const auto& refusal = std::get<Refusal>(outcome);
    const std::chrono::duration<double> waited = steady_clock::now() - began;
    if (options.timeout_seconds && waited.count() >= *options.timeout_seconds) {
      throw Error(fmt::format("gave up after {:.0f} s", waited.count()), Error(refusal).what_and_cause(),
                  refusal.fix, refusal.kind);
    }
    // The driver's library does not notice a reload of the driver, or a chip that has come late.
    if (refusal.kind == RefusalKind::host_fault) machine.driver.restart();
    if (first) print_warning("waiting: " + Error(refusal).what_and_cause());
    std::this_thread::sleep_for(between_looks);
  }
}

}  // namespace vnpu
