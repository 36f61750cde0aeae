#include "abi/dcmi.hpp"
#include "cli/doctor/exercise/exercise.hpp"
#include "cli/doctor/exercise/guest.hpp"
#include "cli/view/table.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/child_driver.hpp"
#include "core/driver/chip_table.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/readings.hpp"

namespace vnpu::doctor {
namespace {

// The driver, noting whether a slice's node is there when the call that makes it returns.
class WatchedDriver final : public Driver {
 public:
  explicit WatchedDriver(const Config& config) : driver_(config.driver_prefix, config.driver_timeout) {}

  std::map<int, int> list_chips() override { return driver_.list_chips(); }
  ChipReport report(int chip, ShortWait wait) override { return driver_.report(chip, wait); }
  Topology topology(const std::vector<int>& chips, ShortWait wait) override {
    return driver_.topology(chips, wait);
  }
  ChipReadings readings(int chip, ReadingScope scope) override { return driver_.readings(chip, scope); }
  ChipSlices slices(int chip, ShortWait wait) override { return driver_.slices(chip, wait); }
  void destroy_slice(int id) override { driver_.destroy_slice(id); }
  void set_share_mode(int chip, bool shared) override { driver_.set_share_mode(chip, shared); }
  Process worker() override { return driver_.worker(); }
  void restart() override { driver_.restart(); }
  int create_slice(int id, const std::string& template_name) override {
    try {
      const int made = driver_.create_slice(id, template_name);
      node_was_prompt_ = node_identity("/dev", id) != 0;
      cannot_slice_ = made != id;
      return made;
    } catch (const DriverError& error) {
      cannot_slice_ = error.code() == dcmi::kUnsupported;
      throw;
    }
  }

  [[nodiscard]] bool cannot_slice() const { return cannot_slice_; }
  [[nodiscard]] bool node_was_prompt() const { return node_was_prompt_; }

 private:
  ChildDriver driver_;
  bool node_was_prompt_ = false;
  bool cannot_slice_ = false;
};

std::optional<Slice> look_at(Driver& driver, int id) {
  const ChipSlices chip = driver.slices(chip_of(id), std::nullopt);
  return chip.find(id) == nullptr ? std::nullopt : std::optional(*chip.find(id));
}

bool is_used(Driver& driver, int id) { return look_at(driver, id).value_or(Slice()).used; }

bool destroy_is_refused(Driver& driver, int id) {
  try {
    driver.destroy_slice(id);
    return false;
  } catch (const DriverError& error) {
    if (error.leaves_doubt()) throw;
    return true;
  }
}

void try_slice_in_use(const HostHandles& host, int id, Report& report) {
  Driver& driver = host.driver;
  expect(report, "slices.idle-flag", !is_used(driver, id), "a new slice is reported unused",
         "it is reported in use");
  {
    const Guest guest(host, {id});
    expect(report, "slices.open", guest.got_in(), fmt::format("a container opens it as /dev/davinci{}", id),
           guest.answer());
    if (!guest.got_in()) return;
    expect(report, "slices.used-flag", is_used(driver, id), "it is then reported in use",
           "it is still reported unused");
    expect(report, "slices.protected", destroy_is_refused(driver, id),
           "the driver will not destroy it while it is in use", "it did");
  }
  expect(report, "slices.released", wait_until(std::chrono::seconds(5), [&] { return !is_used(driver, id); }),
         "it is reported unused once the container has ended", "it is still in use after 5 s");
}

}  // namespace

void exercise_slices(const Config& config, const Chip& chip, Report& report) {
  WatchedDriver driver(config);
  const HostHandles host{config, driver};
  PathChecker paths(false);
  const ChipTable table = load_chip_table(paths);
  const ChipModel* model = table.find(chip);
  if (model == nullptr || model->templates.empty())
    return report.note("slices.skipped",
                       fmt::format("no template is known for the {}, so slices were not tried", chip.name));
  int id = 0;
  try {
    const Reservation reservation(host, {chip.id}, "auto");
    const SliceTemplate& shape = *model->find(reservation.lease().slice.value().template_name);
    id = reservation.lease().devices.front().id;
    report.ok("slices.create",
              fmt::format("the driver made a {} slice with the id that we chose, {}", shape.name, id));
    report.note("slices.node", driver.node_was_prompt() ? "its node was there when the call returned"
                                                        : "its node came after the call had returned");
    const Slice slice = look_at(driver, id).value_or(Slice());
    expect(report, "slices.listed", slice.template_name == shape.name.substr(0, 16),
           "it is listed with its template", "it is listed as '" + slice.template_name + "'");
    report.note("slices.size", fmt::format("it has {} MiB, and the template is sold as {} MiB",
                                           slice.memory_bytes >> 20, shape.memory_bytes >> 20));
    try_slice_in_use(host, id, report);
  } catch (const Error& error) {
    if (!driver.cannot_slice()) throw;
    return report.warning("slices.unsupported", std::string(error.what_and_cause()),
                          "use memory limits on this host, or a driver that slices this chip");
  }
  if (!look_at(driver, id)) return report.ok("slices.destroy", "it has been destroyed");
  report.problem("slices.destroy", fmt::format("slice {} could not be destroyed", id), "sudo vnpuctl gc");
}

}  // namespace vnpu::doctor
