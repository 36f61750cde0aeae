// Tells what became of a container that does not run, from the refusals and the record of use.
#include <algorithm>
#include <ctime>
#include <map>

#include "cli/configure/engine_status.hpp"
#include "cli/doctor/container/container_checks.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/view/table.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/engine/container_name.hpp"
#include "core/start/refused_starts.hpp"
#include "core/usage/record.hpp"

namespace vnpu::doctor {
namespace {

// The hook can refuse a start that already has a lease, which then ends within this many seconds.
constexpr std::int64_t seconds_to_undo_a_start = 10;

// The last that is known of one container. A pod has an entry for each of its containers.
struct LastNews {
  std::optional<RefusedStart> refused;
  std::optional<Lease> ran;  // Only its labels and its devices are set.
  std::int64_t ended = 0;    // This is 0 if the time is not known.
};

using NewsByTitle = std::map<std::string, LastNews>;

std::string title_of_labels(const Lease& labels) {
  return Holding{.lease = labels, .name = labels.name}.title();
}

std::string time_ago(std::int64_t time) {
  return short_duration(std::max<std::int64_t>(0, std::time(nullptr) - time)) + " ago";
}

class WantedContainer {
 public:
  WantedContainer(std::string name, std::string id) : name_(std::move(name)), id_(std::move(id)) {}

  // An engine gives a removed container's name to another, so the id that has the name now wins.
  [[nodiscard]] bool matches(const Lease& labels) const {
    if (!id_.empty() && !labels.pod) return labels.container == id_;
    return !name_.starts_with("pid:") && answers_to(labels, labels.name, name_);
  }

 private:
  std::string name_;
  std::string id_;
};

void add_refusals(const WantedContainer& wanted, NewsByTitle& news) {
  for (RefusedStart& start : read_refused_starts(refused_starts_directory())) {
    const Lease labels{.container = start.container, .name = start.engine_name, .pod = start.pod};
    if (!wanted.matches(labels)) continue;
    std::optional<RefusedStart>& last = news[title_of_labels(labels)].refused;
    if (!last || last->time_ms < start.time_ms) last = std::move(start);
  }
}

Lease labels_of_period(const UsagePeriod& period) {
  Lease labels{
      .id = std::string(period.lease), .container = std::string(period.container), .created = period.created};
  if (!period.pod.empty()) {
    labels.pod = Pod{.namespace_name = std::string(period.namespace_name),
                     .name = std::string(period.pod),
                     .container = std::string(period.name)};
  } else if (period.name != period.container) {
    labels.name = period.name;
  }
  for (const UsedDevice& device : period.devices)
    labels.devices.push_back({.id = device.id, .memory_limit = device.memory_limit});
  if (!period.slice_template.empty())
    labels.slice = OwnedSlice{.template_name = std::string(period.slice_template)};
  return labels;
}

void add_runs(const Examination& exam, const WantedContainer& wanted, NewsByTitle& news) {
  const auto add = [&](const Lease& labels, std::int64_t ended) {
    if (labels.devices.empty() || !wanted.matches(labels)) return;
    LastNews& last = news[title_of_labels(labels)];
    if (last.ran && last.ran->created > labels.created) return;
    last.ran = labels;
    last.ended = ended;
  };
  read_record(exam.host.store.folder(), [&](const UsagePeriod& period) {
    if (period.ends_lease) add(labels_of_period(period), period.until);
  });
  for (const Holding& holding : exam.survey.holdings) {
    if (holding.state == Holding::ended) add(holding.lease, 0);
  }
}

bool ran_after_refusal(const LastNews& last) {
  if (!last.ran || !last.refused) return last.ran.has_value();
  const std::int64_t refused = last.refused->time_ms / 1000;
  return last.ran->created > refused || last.ended > refused + seconds_to_undo_a_start;
}

// `docker create` does not call the runtime, so only Docker's own file tells.
bool docker_never_started(const std::string& id) {
  return member(docker_record_of(id, docker_data_root() + "/containers"), "HasBeenStartedBefore") == false;
}

std::string fix_for_exit(bool is_pod) {
  return fmt::format("read its last output with {}, and run the doctor again while it runs",
                     is_pod ? "'kubectl logs --previous'" : "'docker logs' or 'podman logs'");
}

void report_news(const std::string& title, const LastNews& last, Report& report) {
  if (last.ran && ran_after_refusal(last)) {
    report.problem("container.exited",
                   fmt::format("{} was given {}, and {}", title, describe_grant(*last.ran),
                               last.ended == 0 ? "has exited" : "exited " + time_ago(last.ended)),
                   fix_for_exit(last.ran->pod.has_value()));
  } else if (last.refused) {
    const Refusal& refusal = last.refused->refusal;
    report.problem("container.refused",
                   fmt::format("the start of {} was refused {}: {}: {}", title,
                               time_ago(last.refused->time_ms / 1000), refusal.what, refusal.cause),
                   refusal.fix);
  }
}

}  // namespace

void report_absent_container(const Examination& exam, const std::string& name, const std::string& id,
                             Report& report) {
  const WantedContainer wanted(name, id);
  NewsByTitle news;
  add_refusals(wanted, news);
  report.attempt("state.directory", [&] { add_runs(exam, wanted, news); });
  for (const auto& [title, last] : news) report_news(title, last, report);
  if (!news.empty()) return;
  if (id.empty()) {
    throw Error("cannot examine " + quote(name),
                "no container with that name or id runs, has run or was refused",
                "see 'vnpuctl status', or name one of its processes as pid:N", RefusalKind::bad_request);
  }
  if (docker_never_started(id)) {
    report.problem("container.not-started",
                   fmt::format("container {} was created and has not been started, so it holds no NPU yet",
                               printable(name)),
                   "start it with 'docker start', and run the doctor again while it runs");
    return;
  }
  report.problem(
      "container.exited",
      fmt::format("container {} is not running, and vnpu-runtime has no record of giving it an NPU",
                  printable(name)),
      "start it with --runtime=ascend and ASCEND_VISIBLE_DEVICES, and run the doctor again while it runs");
}

}  // namespace vnpu::doctor
