// The trial start goes through the same stages as a real one, so it finds what no other check has thought of.
#include <algorithm>
#include <map>

#include "cli/doctor/checks.hpp"
#include "cli/readiness/readiness.hpp"
#include "core/base/text.hpp"
#include "core/host/preview.hpp"

namespace vnpu::doctor {
namespace {

constexpr const char* trial_memory = "256Mi";

// The two dies of an A3 card enter a container together.
std::vector<int> chips_for_one_container(const Survey& survey, int id) {
  const ChipSurvey* asked = survey.find_chip(id);
  if (asked == nullptr || !asked->chip.needs_other_die) return {id};
  return survey.chips_on_card_of(id);
}

// Returns the most modest container that the chip's pool serves.
Container trial_container(const Examination& exam, int chip) {
  const Pool* pool = exam.host.config.pool_of(chip);
  const PoolMode mode = pool == nullptr ? PoolMode::exclusive : pool->mode;
  Container container{.id = "doctor"};
  container.env[devices_variable] =
      mode == PoolMode::sliced ? std::to_string(chip) : join(chips_for_one_container(exam.survey, chip), ",");
  if (mode == PoolMode::sliced) container.env[template_variable] = pool->slice_template.value_or("auto");
  if (mode != PoolMode::exclusive) container.env[memory_variable] = trial_memory;
  return container;
}

std::optional<Refusal> refusal_of_trial(const Examination& exam, int chip) {
  try {
    const HostHandles host = without_waiting(exam.host);
    const Container container = trial_container(exam, chip);
    const AuthorizedRequest asked =
        read_authorized_request(container, [&] { return LoadedConfig{host.config}; });
    PreparedStart start = prepare_start(host, container, asked.request, {.rootless = is_rootless()});
    start.snapshot.facts = exam.snapshot.facts;
    (void)preview_delivery(host, std::move(start));
    return std::nullopt;
  } catch (const Error& error) {
    return error.refusal();
  }
}

// The trial has asked for just what the pool gives, so a bad request is a mistake in the pool.
Refusal as_fault_of_pool(Refusal refusal, const Pool* pool) {
  if (pool == nullptr || refusal.kind != RefusalKind::bad_request) return refusal;
  refusal.what = fmt::format("the pool {} can serve no container: {}", quote(pool->name), refusal.what);
  refusal.fix = fmt::format(R"(correct "pools.{}" in {})", pool->name, config_file);
  return refusal;
}

struct TrialResults {
  std::optional<int> granted_chip;
  std::optional<Refusal> full;
  std::optional<Refusal> forbidden;  // The operator's own rule keeps containers off a chip.
  std::vector<Refusal> faults;       // Each pool that serves nobody because of a fault has one entry.
};

void try_chips(const Examination& exam, const std::vector<int>& chips, TrialResults& results) {
  std::optional<Refusal> fault;
  bool is_full = false;
  for (const int chip : chips) {
    const std::optional<Refusal> refusal = refusal_of_trial(exam, chip);
    if (!refusal) {
      results.granted_chip = std::min(chip, results.granted_chip.value_or(chip));
      return;
    }
    is_full = is_full || refusal->kind == RefusalKind::no_room;
    std::optional<Refusal>& first_of_kind = refusal->kind == RefusalKind::no_room       ? results.full
                                            : refusal->kind == RefusalKind::not_allowed ? results.forbidden
                                                                                        : fault;
    if (!first_of_kind) first_of_kind = as_fault_of_pool(*refusal, exam.host.config.pool_of(chip));
  }
  if (fault && !is_full && std::ranges::count(results.faults, *fault) == 0) results.faults.push_back(*fault);
}

}  // namespace

void try_starts(const Examination& exam, Report& report) {
  std::map<std::string, std::vector<int>> chips_by_pool;
  for (const int chip : exam.nodes.chips) {
    const Pool* pool = exam.host.config.pool_of(chip);
    chips_by_pool[pool == nullptr ? "" : pool->name].push_back(chip);
  }
  TrialResults results;
  for (const auto& [pool, chips] : chips_by_pool) try_chips(exam, chips, results);

  for (const Refusal& fault : results.faults) report.problem("start.trial", Error(fault));
  if (!results.faults.empty()) return;
  if (results.granted_chip) {
    report.ok("start.trial", fmt::format("a container could start on chip {} now", *results.granted_chip));
  } else if (results.full) {
    report.note("start.trial", "the host works, and is full: " + Error(*results.full).what_and_cause(),
                "'vnpuctl status' shows who holds the chips");
  } else if (results.forbidden) {
    report.problem("start.trial", "no chip may be given out: " + Error(*results.forbidden).what_and_cause(),
                   results.forbidden->fix);
  }
}

}  // namespace vnpu::doctor
