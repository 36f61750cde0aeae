#include "cli/doctor/exercise/exercise.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "cli/doctor/checks.hpp"
#include "cli/doctor/exercise/workload.hpp"
#include "cli/observe/surveyor.hpp"
#include "cli/view/table.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/commit/commit.hpp"
#include "core/commit/reclaim.hpp"
#include "core/host/read_host.hpp"

namespace vnpu::doctor {
namespace {

bool is_idle(const HostHandles& host, const Survey& survey, int id) {
  const ChipSurvey* chip = survey.find_chip(id);
  return chip != nullptr && chip->state.health == 0 && chip->state.processes == 0 && host.config.allows(id) &&
         survey.holders_of(id).empty() && list_device_nodes(host.dev_folder).slices_of(id).empty();
}

// An A3's dies share one share mode, and may have to enter a container together.
std::vector<int> with_other_die(const Survey& survey, const Chip& chip) {
  return chip.has_hbm ? survey.chips_on_card_of(chip.id) : std::vector{chip.id};
}

// The last one, since `auto` and people take the first.
const ChipSurvey& choose_idle_chip(const HostHandles& host, const Survey& survey, int wanted) {
  const auto found = std::find_if(survey.chips.rbegin(), survey.chips.rend(), [&](const ChipSurvey& chip) {
    // Where the driver lists no processes, only the operator can know that a chip is idle.
    return (wanted < 0 ? chip.readings.lists_processes : chip.chip.id == wanted) &&
           std::ranges::all_of(with_other_die(survey, chip.chip),
                               [&](int id) { return is_idle(host, survey, id); });
  });
  if (found != survey.chips.rend()) return *found;
  throw Error("cannot exercise the driver",
              wanted < 0 ? "no chip is known to be idle, healthy and allowed"
                         : fmt::format("chip {} is not an idle, healthy and allowed chip", wanted),
              "see 'vnpuctl list' and stop what runs there, or name an idle one with --chip");
}

void describe_host(const HostHandles& host, const Survey& survey, const Chip& chip, Report& report) {
  utsname system{};
  ::uname(&system);
  report.note("host.versions", fmt::format("vnpu-runtime {}, driver {}, Linux {} {}", VNPU_VERSION,
                                           driver_version(host.config), system.release, system.machine));
  report.note("host.chip",
              fmt::format("chip {} of {}: {}, card {}, logic id {}, {} cores, {} MiB of {}, {} on its card",
                          chip.id, survey.cards.size(), trim(chip.name + " " + chip.product), chip.card,
                          chip.logic_id, chip.aicore, chip.memory_bytes >> 20, chip.has_hbm ? "HBM" : "DDR",
                          counted(std::ranges::count(survey.chips, chip.card,
                                                     [](const ChipSurvey& other) { return other.chip.card; }),
                                  "chip")));
  for (const auto& [silent, error] : survey.silent_chips)
    report.warning("host.silent-chip", error.what_and_cause(), "sudo vnpuctl doctor");
}

void exercise_queries(const HostHandles& host, const Survey& survey, const ChipSurvey& chip, Report& report) {
  const ChipReadings& readings = chip.readings;
  const auto shown = [](std::int64_t value) { return value < 0 ? "none" : std::to_string(value); };
  report.note(
      "queries.sensors",
      fmt::format("idle readings: temperature {} C, power {} dW, AI Core use {}%, memory in use {} MiB",
                  shown(readings.temperature), shown(readings.power_deciwatts),
                  shown(readings.aicore_percent), shown(readings.used_memory_bytes >> 20)));
  const Topology topology = host.driver.topology(survey.chip_ids(), std::nullopt);
  report.note("queries.topology",
              fmt::format("{} between chips; dies {} together", counted(topology.links.size(), "direct link"),
                          chip.chip.needs_other_die ? "must stay" : "need not stay"));
  expect(report, "queries.node-name", list_device_nodes(host.dev_folder).has_device(chip.chip.id),
         "a chip's node is named by its physical id",
         fmt::format("there is no /dev/davinci{}", chip.chip.id));
}

}  // namespace

Reservation::Reservation(const HostHandles& host, const std::vector<int>& chips,
                         const std::string& slice_template)
    : host_(host) {
  Request request;
  request.devices.kind = DeviceSelection::listed;
  request.devices.ids = chips;
  request.slice_template = slice_template;
  Snapshot snapshot = read_snapshot(host);
  // The exercise is the operator's own, and tries every kind of use on its chip, whatever that chip's pool.
  snapshot.config.pools.clear();
  const auto draft = [](const Decision&) {
    return Lease{
        .holder = this_process_as_holder(), .container = "vnpuctl-doctor", .created = std::time(nullptr)};
  };
  lease_ = acquire(host, request, {.ignores_cordons = true}, draft, snapshot).lease;
}

Reservation::~Reservation() {
  try {
    release(host_, lease_.id);
  } catch (const std::exception& error) {
    log(LogLevel::error, lease_.container, error.what());
  }
}

void expect(Report& report, const char* check, bool held, const std::string& expectation,
            const std::string& otherwise) {
  if (held) return report.ok(check, expectation);
  report.problem(check, fmt::format("expected that {}, but {}", expectation, otherwise),
                 "attach this report to a bug report for vnpu-runtime");
}

Report exercise_driver(int chip, const std::string& cann) {
  using std::chrono::steady_clock;
  PathChecker paths(false);
  Surveyor surveyor(load_config(paths));
  const HostHandles& host = surveyor.host();
  const auto cann_library = find_cann(host.config, cann);
  const auto began = steady_clock::now();
  (void)host.driver.list_chips();
  const std::chrono::duration<double> start_time = steady_clock::now() - began;
  const Survey survey = surveyor.look();
  if (survey.driver_error) throw Error(*survey.driver_error);
  const ChipSurvey& idle = choose_idle_chip(host, survey, chip);

  Report report;
  describe_host(host, survey, idle.chip, report);
  report.note(
      "queries.start",
      fmt::format("starting the driver's library and listing the chips took {:.2f} s of the {} s allowed",
                  start_time.count(), host.config.driver_timeout.count()));
  report.attempt("queries.failed", [&] { exercise_queries(host, survey, idle, report); });
  const std::vector<int> chips = with_other_die(survey, idle.chip);
  report.attempt("sharing.failed", [&] { exercise_sharing(host, chips, idle.state.shared, report); });
  report.attempt("slices.failed", [&] { exercise_slices(host.config, idle.chip, report); });
  if (cann_library) {
    report.attempt("memory.failed", [&] { exercise_memory(host, chips, *cann_library, report); });
    report.attempt("compute.failed",
                   [&] { exercise_compute(host, chips, idle.state.shared, *cann_library, report); });
  } else {
    report.note("memory.skipped",
                "memory limits and compute sharing were not tried: no CANN that only root can change lies "
                "beside the driver",
                "install Huawei's CANN, or name one that you trust to run as root with --cann");
  }
  return report;
}

}  // namespace vnpu::doctor
