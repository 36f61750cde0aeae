#include "cli/monitor/monitor.hpp"

#include <csignal>
#include <ctime>
#include <thread>

#include "cli/exit_code.hpp"
#include "cli/monitor/enforcer.hpp"
#include "cli/monitor/metrics.hpp"
#include "cli/monitor/server.hpp"
#include "cli/observe/access.hpp"
#include "cli/observe/surveyor.hpp"
#include "cli/view/output.hpp"

namespace vnpu {
namespace {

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

int print_metrics_once(Surveyor& surveyor) {
  const Survey survey = surveyor.look();
  print(metrics_page(survey, read_counters(surveyor.driver(), survey), 0, std::time(nullptr)));
  if (survey.driver_error) print_warning(survey.driver_error->what());
  return survey.driver_error ? exit_failed : exit_fine;
}

// Returns what went wrong, if anything. If that leaves the old page, its timestamp tells.
std::string take_reading(Surveyor& surveyor, LinkSampler& links, Enforcer& enforcer, MetricsServer& server) {
  try {
    const Survey survey = surveyor.look();
    enforcer.review(survey);
    server.publish(
        metrics_page(survey, links.latest(survey.chip_ids()), enforcer.kills(), std::time(nullptr)));
    return survey.driver_error ? survey.driver_error->what() : "";
  } catch (const std::exception& error) {
    return error_line(error);
  }
}

}  // namespace

int run_monitor(const MonitorOptions& options) {
  require_root("monitor containers");
  PathChecker paths(false);
  const Config config = load_config(paths);
  Surveyor surveyor(config, ReadingScope::sensors);
  if (options.once) return print_metrics_once(surveyor);

  (void)std::signal(SIGPIPE, SIG_IGN);
  MetricsServer server(parse_listen_address(options.listen.empty() ? config.monitor_listen : options.listen));
  LinkSampler links(config);
  Enforcer enforcer(config.monitor_kills);
  print_warning(fmt::format("serving {}; containers above their limit are {}", server.url(),
                            config.monitor_kills ? "killed" : "reported"));
  for (std::string earlier;; std::this_thread::sleep_for(std::chrono::seconds(options.interval_seconds))) {
    const std::string trouble = take_reading(surveyor, links, enforcer, server);
    if (trouble != earlier) print_warning(trouble.empty() ? "readings work again" : trouble);
    earlier = trouble;
  }
}

}  // namespace vnpu
