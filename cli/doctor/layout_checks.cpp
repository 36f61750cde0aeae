#include <algorithm>
#include <ctime>

#include "cli/configure/host/run_program.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/view/table.hpp"
#include "core/base/text.hpp"
#include "core/decide/pool_rules.hpp"
#include "core/host/share_refusal.hpp"

namespace vnpu::doctor {
namespace {

void check_cordons(const Snapshot& snapshot, Report& report) {
  for (const auto& [chip, cordon] : snapshot.cordons) {
    const std::string since =
        cordon.since == 0
            ? ""
            : " for " + short_duration(std::max<std::int64_t>(0, std::time(nullptr) - cordon.since));
    const std::string reason = cordon.reason.empty() ? "" : fmt::format(" ({})", cordon.reason);
    report.warning(
        "chips.cordoned",
        fmt::format("chip {} has been cordoned{}{}, so no new container gets it", chip, since, reason),
        fmt::format("when it may be used again: sudo vnpuctl uncordon {}", chip));
  }
}

// The driver's library runs this same program to tell whether it is in a virtual machine.
std::optional<std::string> hypervisor_name() {
  const configure::ProgramResult result =
      configure::run_program({"systemd-detect-virt", "--vm"}, {}, std::chrono::seconds(5));
  if (result.status != 0) return std::nullopt;
  return std::string(trim(result.output));
}

void check_pool_can_share(const Examination& exam, const Pool& pool, Report& report) {
  std::vector<int> unshared;
  for (const ChipSurvey& chip : exam.survey.chips) {
    if (pool.has(chip.chip.id) && !chip.state.shared) unshared.push_back(chip.chip.id);
  }
  if (unshared.empty()) return;
  const std::string need =
      fmt::format("the shared pool {} needs share mode on {}", quote(pool.name), name_chips(unshared));
  const std::string test = "sudo vnpuctl share on " + id_ranges(unshared);
  if (const auto refusal = noted_share_refusal(exam.host)) {
    report.problem(
        "pools.share-mode", fmt::format("{}, and {}", need, refusal->cause),
        fmt::format(R"(make the pool "exclusive" or "sliced" in {}, or use driver 25.5 or later on )"
                    "bare metal and run: {}",
                    config_file, test));
  } else if (const auto hypervisor = hypervisor_name()) {
    report.note(
        "pools.share-mode",
        fmt::format("{}, which the driver may refuse in this virtual machine ({})", need, *hypervisor),
        "to find out before a container does: " + test);
  }
}

// A slice needs only one die, so a sliced pool may divide a card.
void check_pool_has_whole_cards(const Examination& exam, const Pool& pool, Report& report) {
  if (pool.mode == PoolMode::sliced) return;
  for (const ChipSurvey& die : exam.survey.chips) {
    if (!die.chip.needs_other_die || !pool.has(die.chip.id)) continue;
    for (const int other : exam.survey.chips_on_card_of(die.chip.id)) {
      if (pool.has(other)) continue;
      report.problem("pools.split-card",
                     fmt::format("the pool {} cannot give chip {} without chip {}, the other die of its card",
                                 quote(pool.name), die.chip.id, other),
                     fmt::format("put both dies into one pool in {}, or let the dies part with 'npu-smi set "
                                 "-t multi-die-policy -d 1'",
                                 config_file));
    }
  }
}

}  // namespace

std::string name_chips(const std::vector<int>& ascending) {
  return fmt::format("{} {}", ascending.size() == 1 ? "chip" : "chips", id_ranges(ascending));
}

void check_layout(const Examination& exam, Report& report) {
  check_cordons(exam.snapshot, report);
  // Without the driver's nodes, every chip of every pool would seem unknown.
  if (exam.nodes.chips.empty()) return;
  for (const Pool& pool : exam.host.config.pools) {
    if (const auto refusal = check_pool_chips(pool, exam.snapshot))
      report.problem("pools.unknown-chip", Error(*refusal));
    check_pool_has_whole_cards(exam, pool, report);
    if (pool.mode == PoolMode::shared)
      report.attempt("pools.share-mode", [&] { check_pool_can_share(exam, pool, report); });
  }
}

}  // namespace vnpu::doctor
