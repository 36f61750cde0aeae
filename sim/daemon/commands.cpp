#include "sim/daemon/commands.hpp"

#include "abi/dcmi.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sim/calls/calls.hpp"
#include "sim/cli/arguments.hpp"
#include "sim/cli/setup.hpp"
#include "sim/daemon/status.hpp"

namespace vnpu::sim {
namespace {

std::string fault_command(Server& server, Arguments& arguments) {
  const auto times = arguments.option("--times");
  const auto after = arguments.option("--after");
  const std::string function = arguments.operand("function");
  if (function == "list" || function == "clear") {
    arguments.finish();
    if (function == "list") return join(function_names(), "\n") + "\n";
    server.faults().clear();
    server.release_hung_calls();
    return "";
  }
  Fault fault = parse_fault(function, arguments.operand("fault"));
  if (times) fault.times = parse_number(*times, "--times", 1, INT32_MAX);
  if (after) fault.after = parse_number(*after, "--after", 0, INT32_MAX);
  arguments.finish();
  server.faults().set(function, fault);
  return "";
}

Error creation_error(const Machine& machine, int chip, const std::string& name, int code) {
  const std::string what = fmt::format("cannot create slice {} on chip {}", quote(name), chip);
  std::vector<std::string> names;
  for (const Template& shape : machine.model.templates) names.emplace_back(shape.name);
  if (names.empty()) return {what, "this model has no slices", "simulate another model"};
  if (machine.model.find_template(name) == nullptr)
    return {what, "the template is unknown", "choose from " + join(names)};
  if (code == dcmi::kResourceOccupied) return {what, "the chip is in use as a whole", "stop its user first"};
  if (code == dcmi::kInternalError)
    return {what, "it does not fit, or its id is taken", "see 'vnpu-sim status'"};
  const std::uint32_t first = dcmi::kFirstVdevId + dcmi::kVdevsPerChip * chip;
  return {what, "the id is not one of this chip's",
          fmt::format("use {} to {}", first, first + machine.model.slice_slots() - 1)};
}

std::string create_slice_command(Machine& machine, Arguments& arguments) {
  const auto wanted = arguments.option("--id");
  const std::vector<int> chips = select_chips(machine.chips, arguments.operand("chip"));
  const std::string name = arguments.operand("template");
  arguments.finish();
  if (chips.size() != 1)
    throw Error("cannot create a slice on chips " + join(chips), "a slice has one chip", "name one");
  auto id =
      static_cast<std::uint32_t>(wanted ? parse_number(*wanted, "--id", 0, INT32_MAX) : dcmi::kAutomaticId);
  if (const int code = machine.create_slice(chips[0], name, id))
    throw creation_error(machine, chips[0], name, code);
  return fmt::format("{}\n", id);
}

std::string destroy_slice_command(Machine& machine, Arguments& arguments) {
  const bool force = arguments.flag("--force");
  const std::int64_t id = parse_number(arguments.operand("slice id"), "slice id", 0, INT32_MAX);
  arguments.finish();
  const std::string what = fmt::format("cannot destroy slice {}", id);
  const Slice* slice = machine.find_slice(id);
  if (slice == nullptr) throw Error(what, "there is none", "see 'vnpu-sim status'");
  if (force) {
    machine.remove_slice(slice->id);
  } else if (machine.destroy_slice(slice->chip, slice->id) != dcmi::kOk) {
    throw Error(what, "a container uses it", "stop the container, or add --force");
  }
  return "";
}

std::string slice_command(Machine& machine, Arguments& arguments) {
  const std::string verb = arguments.operand("word 'create' or 'destroy'");
  if (verb == "create") return create_slice_command(machine, arguments);
  if (verb == "destroy") return destroy_slice_command(machine, arguments);
  throw Error("cannot run slice " + quote(verb), "it is unknown", "use create or destroy");
}

void set_chip(Machine& machine, Chip& chip, const std::string& key, const std::string& value) {
  if (key == "health") {
    chip.health = static_cast<std::uint32_t>(parse_number(value, key, 0, UINT32_MAX));
  } else if (key == "error") {
    chip.error_code = static_cast<std::uint32_t>(parse_number(value, key, 0, UINT32_MAX));
  } else if (key == "temperature") {
    chip.temperature = static_cast<int>(parse_number(value, key, -100, 200));
  } else if (key == "power") {
    chip.power_deciwatts = static_cast<int>(parse_number(value, key, 0, 10'000)) * 10;
  } else if (key == "utilization") {
    chip.utilization =
        value == "auto" ? std::nullopt : std::optional(static_cast<int>(parse_number(value, key, 0, 100)));
  } else if (key != "share") {
    throw Error("cannot set " + quote(key), "a chip has no such setting",
                "use health, error, temperature, power, utilization or share");
  } else if (machine.set_shared(chip.id, parse_switch(value, key)) != dcmi::kOk) {
    throw Error(fmt::format("cannot change share mode of chip {}", chip.id), "a container holds it",
                "stop the container first");
  }
}

void set_host(HostSettings& settings, const std::string& key, const std::string& value) {
  const std::map<std::string, bool*> switches{{"independent-dies", &settings.dies_independent},
                                              {"vm", &settings.virtual_machine},
                                              {"vm-slices", &settings.slices_for_vms},
                                              {"slice-recovery", &settings.slice_recovery},
                                              {"share-recovery", &settings.share_recovery}};
  if (!switches.contains(key)) {
    throw Error("cannot set " + quote(key), "the host has no such setting",
                "use independent-dies, vm, vm-slices, slice-recovery or share-recovery");
  }
  *switches.at(key) = parse_switch(value, key);
}

void apply_settings(Machine& machine, Arguments& arguments) {
  const std::string target = arguments.operand("chip");
  do {
    const std::string setting = arguments.operand("KEY=VALUE");
    const std::string key = setting.substr(0, setting.find('='));
    const std::string value = setting.substr(std::min(key.size() + 1, setting.size()));
    if (target == "host") {
      set_host(machine.settings, key, value);
    } else {
      for (const int id : select_chips(machine.chips, target))
        set_chip(machine, *machine.find_chip(id), key, value);
    }
  } while (!arguments.empty());
}

// All of the settings, or none.
std::string set_command(Machine& machine, Arguments& arguments) {
  const std::vector<Chip> chips = machine.chips;
  const HostSettings settings = machine.settings;
  try {
    apply_settings(machine, arguments);
  } catch (const Error&) {
    machine.chips = chips;
    machine.settings = settings;
    throw;
  }
  return "";
}

void reboot(Machine& machine, Server& server, const Nodes& nodes) {
  server.disconnect_all();
  machine.reboot();
  nodes.make_fixed();
  for (const auto& [id, slice] : machine.slices()) nodes.set_slice(id, true);
}

}  // namespace

std::string run_command(Machine& machine, Server& server, const Nodes& nodes,
                        const std::vector<std::string>& words) {
  Arguments arguments(words);
  const std::string verb = arguments.operand("command");
  if (verb == "fault") return fault_command(server, arguments);
  if (verb == "slice") return slice_command(machine, arguments);
  if (verb == "set") return set_command(machine, arguments);
  const bool json = verb == "status" && arguments.flag("--json");
  arguments.finish();
  if (verb == "status") return json ? status_json(machine, server) : status_text(machine);
  if (verb == "reboot") reboot(machine, server, nodes);
  if (verb == "down") server.stop();
  return "";
}

}  // namespace vnpu::sim
