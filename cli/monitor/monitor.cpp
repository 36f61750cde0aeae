#include "cli/monitor/monitor.hpp"

#include <csignal>
#include <ctime>
#include <thread>

#include "cli/exit_code.hpp"
#include "cli/monitor/enforcer.hpp"
#include "cli/monitor/metrics.hpp"
#include "cli/monitor/server.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/survey_snapshot.hpp"
#include "cli/observe/surveyor.hpp"
#include "cli/view/output.hpp"
#include "core/host/seen_chips.hpp"
#include "core/host/stored_facts.hpp"
#include "core/usage/record.hpp"

namespace vnpu {
namespace {

// Starts use a reading for two intervals and this margin, and never for longer than the second time.
constexpr std::chrono::seconds reading_margin{5};
constexpr std::chrono::seconds oldest_useful_reading{60};

// The link rates are left out, because sampling them takes half a second for each chip.
LinkReadings read_counters(Driver& driver, const Survey& survey) {
  LinkReadings links;
  try {
    for (const int chip : survey.chip_ids())
      links[chip].counters = driver.readings(chip, ReadingScope::counters).counters;
  } catch (const Error& error) {
    print_warning(error.what());
  }
  return links;
}

int print_metrics_once(const Config& config) {
  Surveyor surveyor(config, ReadingScope::sensors);
  const Survey survey = surveyor.look();
  const HostHandles& host = surveyor.host();
  print(metrics_page(survey, snapshot_of(host, survey), read_counters(host.driver, survey), 0,
                     std::time(nullptr)));
  const std::optional<Error> trouble = survey.driver_trouble();
  if (trouble) print_warning(trouble->what());
  return trouble ? exit_failed : exit_fine;
}

class Monitor {
 public:
  Monitor(const Config& config, const MonitorOptions& options)
      : interval_(options.interval_seconds),
        server_(parse_listen_address(options.listen.empty() ? config.monitor_listen : options.listen)),
        surveyor_(config, ReadingScope::sensors),
        links_(config),
        enforcer_(config.monitor_kills) {
    print_warning(fmt::format("serving {}; containers above their limit are {}", server_.url(),
                              config.monitor_kills ? "killed" : "reported"));
  }

  [[noreturn]] void run() {
    for (std::string earlier;; std::this_thread::sleep_for(interval_)) {
      const std::string trouble = take_reading();
      if (trouble != earlier) print_warning(trouble.empty() ? "readings work again" : trouble);
      earlier = trouble;
    }
  }

 private:
  // Returns what went wrong, if anything. If that leaves the old page in place, the page's timestamp shows
  // it.
  std::string take_reading() {
    try {
      const std::string config_trouble = reload_pools();
      const Survey survey = surveyor_.look();
      share_with_starts(survey);
      enforcer_.review(survey);
      server_.publish(metrics_page(survey, snapshot_of(surveyor_.host(), survey),
                                   links_.latest(survey.chip_ids()), enforcer_.kills(), std::time(nullptr)));
      const std::optional<Error> trouble = survey.driver_trouble();
      return trouble ? trouble->what() : config_trouble;
    } catch (const std::exception& error) {
      return error_line(error);
    }
  }

  // Starts follow a change of the pools at once, so the metrics must too.
  std::string reload_pools() {
    try {
      PathChecker paths(false);
      surveyor_.host().config.pools = load_config(paths).pools;
      return "";
    } catch (const Error& error) {
      return fmt::format("going on with the earlier pools: {}", error.what());
    }
  }

  void share_with_starts(const Survey& survey) {
    const HostHandles& host = surveyor_.host();
    note_host_alive(host.store.folder());
    if (survey.driver_error) {
      withdraw_reading(host);
      return;
    }
    Inventory inventory;
    for (const ChipSurvey& chip : survey.chips) {
      inventory.chips.push_back(chip.chip);
      inventory.states.push_back(chip.state);
    }
    // A chip without a state is published as one that does not answer.
    for (const Chip& chip : survey.silent_chips.empty() ? std::vector<Chip>() : last_described_chips(host)) {
      if (survey.silent_chips.contains(chip.id)) inventory.chips.push_back(chip);
    }
    publish_reading(host, inventory, std::min(2 * interval_ + reading_margin, oldest_useful_reading));
    note_seen_chips(host, list_device_nodes(host.dev_folder), false);
  }

  std::chrono::seconds interval_;
  MetricsServer server_;
  Surveyor surveyor_;
  LinkSampler links_;
  Enforcer enforcer_;
};

}  // namespace

int run_monitor(const MonitorOptions& options) {
  require_root("monitor containers");
  PathChecker paths(false);
  const Config config = load_config(paths);
  if (options.once) return print_metrics_once(config);
  (void)std::signal(SIGPIPE, SIG_IGN);
  Monitor(config, options).run();
}

}  // namespace vnpu
