// Asks the driver what decide() wants to know.
#include <algorithm>

#include "core/base/waiting.hpp"
#include "core/driver/retry.hpp"
#include "core/host/read_host.hpp"
#include "core/host/stored_facts.hpp"

namespace vnpu {
namespace {

using std::chrono::milliseconds;

// A working chip answers in milliseconds, once the driver is initialised.
constexpr milliseconds wait_for_optional_chip{2000};
constexpr milliseconds wait_for_unneeded_chip{500};

void note_report(const ChipReport& report, ChipFacts& facts) {
  facts.chip = report.chip;
  facts.state = report.state;
  facts.confirmed = true;
  facts.doubtful = false;
}

void ask_report_briefly(Driver& driver, int chip, milliseconds wait, ChipFacts& facts) {
  const ChipReport report = driver.report(chip, wait);
  if (report.incomplete) {
    facts.doubtful = true;
  } else {
    note_report(report, facts);
  }
}

void insist_on_report(const HostHandles& host, int chip, ChipFacts& facts) {
  const auto ask = [&] { return host.driver.report(chip, std::nullopt); };
  ChipReport report;
  retry_until(std::min(host.retry_for, brief_retry), [&] {
    report = retry_call(host.retry_for, ask);
    return !report.incomplete;
  });
  note_report(report, facts);
  facts.doubtful = report.incomplete;
}

void ask_about_chip(const HostHandles& host, const Question& question, int chip, ChipFacts& facts) {
  try {
    if (question.topic == Question::reports && question.essential) {
      insist_on_report(host, chip, facts);
    } else if (question.topic == Question::reports) {
      ask_report_briefly(host.driver, chip, wait_for_optional_chip, facts);
    } else if (question.essential) {
      facts.slices = retry_call(host.retry_for, [&] { return host.driver.slices(chip, std::nullopt); });
    } else {
      facts.slices = host.driver.slices(chip, wait_for_optional_chip);
    }
  } catch (const DriverError& error) {
    facts.doubtful = true;
    if (question.essential) facts.failure = error.refusal();
  }
}

// The driver is asked about one pair at a time. Either chip of a pair that fails may be the cause.
void ask_about_links(const HostHandles& host, const Question& question, DriverFacts& facts) {
  const std::vector<int>& chips = question.chips;
  const ShortWait wait = question.essential ? std::nullopt : ShortWait(wait_for_optional_chip);
  Topology topology{.chips = chips};
  for (auto one = chips.begin(); one != chips.end(); ++one) {
    for (auto other = one + 1; other != chips.end(); ++other) {
      try {
        const Topology pair = retry_call(host.retry_for, [&] {
          return host.driver.topology({*one, *other}, wait);
        });
        topology.links.insert(topology.links.end(), pair.links.begin(), pair.links.end());
      } catch (const DriverError&) {
        if (question.essential) throw;
        facts.chips[*one].doubtful = facts.chips[*other].doubtful = true;
        return;
      }
    }
  }
  facts.topology = std::move(topology);
}

// Initialising the driver takes seconds and describing a chip milliseconds, so the start that has paid for
// the first describes the other chips for later starts. It stops at a chip that is slow.
void describe_other_chips(Driver& driver, DriverFacts& facts) {
  for (const auto& [chip, card] : facts.cards) {
    ChipFacts& known = facts.chips[chip];
    if (known.chip || known.doubtful) continue;
    try {
      ask_report_briefly(driver, chip, wait_for_unneeded_chip, known);
    } catch (const DriverError&) {
      known.doubtful = true;
      return;
    }
  }
}

void await_late_chips(const HostHandles& host, const std::vector<int>& chips, Snapshot& snapshot) {
  const auto has_node = [&](int chip) { return snapshot.nodes.has_device(chip); };
  const bool came = wait_until(host.config.device_wait, [&] {
    snapshot.nodes = list_device_nodes(host.dev_folder);
    return std::ranges::all_of(chips, has_node);
  });
  std::erase_if(snapshot.missing_chips, has_node);
  snapshot.missing_chips_may_come = came && !snapshot.missing_chips.empty();
  // The driver's library lists the chips when it is initialised.
  if (came) host.driver.restart();
}

}  // namespace

void start_driver(const HostHandles& host, DriverFacts& facts) {
  facts.cards = retry_start(host.retry_for, [&] { return host.driver.list_chips(); });
}

void answer(const HostHandles& host, const Question& question, Snapshot& snapshot) {
  if (question.topic == Question::late_chips) return await_late_chips(host, question.chips, snapshot);
  if (question.topic == Question::every_lease) {
    snapshot.needs_every_lease = true;
    return refresh_tenancy(host, snapshot);
  }
  if (!snapshot.facts) snapshot.facts = read_stored_facts(host);
  if (question.topic == Question::stored_facts) return;
  DriverFacts& facts = *snapshot.facts;
  start_driver(host, facts);
  if (question.topic == Question::links) return ask_about_links(host, question, facts);
  for (const int chip : question.chips) {
    ask_about_chip(host, question, chip, facts.chips[chip]);
    // The other chips would each wait for the same failure if the driver itself has stopped working.
    if (facts.chips[chip].doubtful) return;
  }
  if (question.topic == Question::reports) describe_other_chips(host.driver, facts);
}

}  // namespace vnpu
