#include "cli/commands/usage.hpp"

#include <algorithm>
#include <ctime>

#include "cli/exit_code.hpp"
#include "cli/observe/access.hpp"
#include "cli/usage/report.hpp"
#include "cli/usage/time_argument.hpp"
#include "cli/view/table.hpp"
#include "core/decide/slice_choice.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/ids.hpp"
#include "core/host/stored_facts.hpp"

namespace vnpu {
namespace {

// A working chip answers in milliseconds, and a report can do without the size of one that hangs.
constexpr std::chrono::seconds wait_for_chip{5};

// A whole-chip start makes no driver call, so the record has no sizes. They come from the cached descriptions
// of the chips, and from the driver only for a chip that has never been described.
class DeviceSizes {
 public:
  explicit DeviceSizes(const HostHandles& host) : host_(host), chips_(last_described_chips(host)) {}

  std::uint64_t bytes_of(int id, std::string_view slice_template) {
    try {
      const Chip* chip = find_chip(chip_of(id));
      if (chip == nullptr) return 0;
      return is_slice_id(id) ? bytes_of_slice(*chip, id, slice_template) : chip->memory_bytes;
    } catch (const Error& error) {
      if (failed_chips_.insert(chip_of(id)).second) print_warning(error.what());
      return 0;
    }
  }

 private:
  bool may_ask_about(int chip) {
    if (!std::exchange(has_listed_, true)) cards_ = host_.driver.list_chips();
    return cards_.contains(chip) && !failed_chips_.contains(chip);
  }

  const Chip* find_chip(int id) {
    if (std::ranges::count(chips_, id, &Chip::id) == 0 && may_ask_about(id))
      chips_.push_back(host_.driver.report(id, wait_for_chip).chip);
    const auto found = std::ranges::find(chips_, id, &Chip::id);
    return found == chips_.end() ? nullptr : &*found;
  }

  std::uint64_t bytes_of_slice(const Chip& chip, int id, std::string_view slice_template) {
    if (slice_template.empty()) {
      const ChipSlices existing =
          may_ask_about(chip.id) ? host_.driver.slices(chip.id, wait_for_chip) : ChipSlices();
      return existing.find(id) == nullptr ? 0 : existing.find(id)->memory_bytes;
    }
    PathChecker paths(false);
    const ChipTable table = load_chip_table(paths);
    const ChipModel* model = table.find(chip);
    const SliceTemplate* shape = model == nullptr ? nullptr : model->find(slice_template);
    return shape == nullptr ? 0 : size_on_chip(*shape, chip, *model);
  }

  const HostHandles& host_;
  std::vector<Chip> chips_;
  bool has_listed_ = false;
  std::map<int, int> cards_;  // This stays empty if the driver itself has failed.
  std::set<int> failed_chips_;
};

void warn_of_gaps(const UsageTotals& totals) {
  const RecordCondition& record = totals.record;
  if (record.damaged_lines != 0)
    print_warning(fmt::format("left out {} of the record, as a power cut or a full disk leaves",
                              counted(record.damaged_lines, "damaged line")));
  if (record.newer_lines != 0)
    print_warning(fmt::format("left out {} that a newer release has written; upgrade vnpu-runtime",
                              counted(record.newer_lines, "line")));
  if (record.dropped_before > totals.span.since)
    print_warning(fmt::format("the record is full, and lacks the containers that ended before {}",
                              local_time_text(record.dropped_before)));
  if (totals.damaged_leases != 0)
    print_warning(
        fmt::format("left out {}; run 'vnpuctl doctor'", counted(totals.damaged_leases, "damaged lease")));
  const std::set<int>& unknown = totals.devices_of_unknown_size;
  if (!unknown.empty()) {
    print_warning(
        fmt::format("the GiB-hours leave out the chips or slices {}, because their size is not known",
                    id_ranges({unknown.begin(), unknown.end()})));
  }
}

}  // namespace

int run_usage(const UsageOptions& options) {
  const std::int64_t now = std::time(nullptr);
  const TimeSpan span{parse_past_time(options.since, now),
                      std::min(now, parse_past_time(options.until, now))};
  if (span.since > span.until) {
    throw Error("cannot report on that time",
                fmt::format("it starts at {} and ends at {}", local_time_text(span.since),
                            local_time_text(span.until)),
                "give an earlier --since", RefusalKind::bad_request);
  }
  require_root("show who has used the NPUs");
  const ThisHost machine(config_for_viewing());
  DeviceSizes sizes(machine.host);
  const UsageTotals totals = total_usage(
      machine.host.store, span,
      [&](int id, std::string_view slice_template) { return sizes.bytes_of(id, slice_template); });
  if (options.json) {
    print_usage_json(totals);
  } else if (options.csv) {
    print_usage_csv(totals);
  } else {
    print_usage_tables(totals);
  }
  warn_of_gaps(totals);
  return exit_fine;
}

}  // namespace vnpu
