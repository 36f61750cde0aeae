#include "sim/daemon/commands.hpp"

#include "abi/dcmi.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sim/calls/calls.hpp"
#include "sim/daemon/status.hpp"
#include "sim/options/setup.hpp"
#include "sim/options/values.hpp"

namespace vnpu::sim {
namespace {

CallFilter make_filter(const Machine& machine, const OptionalText& function, const OptionalText& chips) {
  if (function) require_function(*function);
  return {function, chips ? std::optional(select_chips(machine.chips, *chips)) : std::nullopt};
}

void set_fault(const Machine& machine, Server& server, const SetFault& command) {
  if (command.behaviour.empty())
    throw Error("bad usage", "a fault needs a FUNCTION and a BEHAVIOUR", "see 'vnpu-sim fault --help'");
  Fault fault = parse_fault(command.function, command.behaviour);
  fault.calls = make_filter(machine, command.function, command.chips);
  if (command.times) fault.times = parse_number(*command.times, "--times", 1, INT32_MAX);
  if (command.after) fault.after = parse_number(*command.after, "--after", 0, INT32_MAX);
  server.faults().set(fault);
}

void release_calls(Server& server, const CallFilter& filter) {
  server.faults().end_holds(filter);
  server.release_held_calls(filter);
}

void clear_faults(Server& server) {
  server.faults().clear();
  server.release_hung_calls();
  server.release_held_calls({});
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

std::string create_slice_command(Machine& machine, const CreateSlice& command) {
  const OptionalText& wanted = command.id;
  const std::string& name = command.template_name;
  const std::vector<int> chips = select_chips(machine.chips, command.chip);
  if (chips.size() != 1)
    throw Error("cannot create a slice on chips " + join(chips), "a slice has one chip", "name one");
  auto id =
      static_cast<std::uint32_t>(wanted ? parse_number(*wanted, "--id", 0, INT32_MAX) : dcmi::kAutomaticId);
  if (const int code = machine.create_slice(chips[0], name, id))
    throw creation_error(machine, chips[0], name, code);
  return fmt::format("{}\n", id);
}

void destroy_slice_command(Machine& machine, const DestroySlice& command) {
  const std::int64_t id = parse_number(command.id, "slice id", 0, INT32_MAX);
  const std::string what = fmt::format("cannot destroy slice {}", id);
  const Slice* slice = machine.find_slice(id);
  if (slice == nullptr) throw Error(what, "there is none", "see 'vnpu-sim status'");
  if (command.force) {
    machine.remove_slice(slice->id);
  } else if (machine.destroy_slice(slice->chip, slice->id) != dcmi::kOk) {
    throw Error(what, "a container uses it", "stop the container, or add --force");
  }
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
  } else if (key == "present") {
    chip.present = parse_switch(value, key);
  } else if (key != "share") {
    throw Error("cannot set " + quote(key), "a chip has no such setting",
                "use health, error, temperature, power, utilization, present or share");
  } else if (machine.set_shared(chip.id, parse_switch(value, key)) != dcmi::kOk) {
    throw Error(fmt::format("cannot change share mode of chip {}", chip.id), "a container holds it",
                "stop the container first");
  }
}

void set_host(HostSettings& settings, const std::string& key, const std::string& value) {
  const std::map<std::string, bool*> switches{{"independent-dies", &settings.dies_independent},
                                              {"stale-namespaces", &settings.stale_namespaces},
                                              {"vm", &settings.virtual_machine},
                                              {"overlap", &settings.kernels_overlap},
                                              {"vm-slices", &settings.slices_for_vms},
                                              {"slice-recovery", &settings.slice_recovery},
                                              {"share-recovery", &settings.share_recovery}};
  if (!switches.contains(key)) {
    throw Error(
        "cannot set " + quote(key), "the host has no such setting",
        "use independent-dies, stale-namespaces, overlap, vm, vm-slices, slice-recovery or share-recovery");
  }
  *switches.at(key) = parse_switch(value, key);
}

void apply_settings(Machine& machine, const ChangeSettings& command) {
  const std::string& target = command.target;
  for (const std::string& setting : command.settings) {
    const std::string key = setting.substr(0, setting.find('='));
    const std::string value = setting.substr(std::min(key.size() + 1, setting.size()));
    if (target == "host") {
      set_host(machine.settings, key, value);
    } else {
      for (const int id : select_chips(machine.chips, target))
        set_chip(machine, *machine.find_chip(id), key, value);
    }
  }
}

void set_slice_nodes(const Machine& machine, const Nodes& nodes, const Chip& chip) {
  for (const Slice& slice : machine.slices_on(chip.id)) nodes.set_slice(slice.id, chip.present);
}

// Either all of the settings take effect, or none does.
void change_settings(Machine& machine, const Nodes& nodes, const ChangeSettings& command) {
  const std::vector<Chip> chips = machine.chips;
  const HostSettings settings = machine.settings;
  try {
    apply_settings(machine, command);
  } catch (const Error&) {
    machine.chips = chips;
    machine.settings = settings;
    throw;
  }
  for (const Chip& chip : machine.chips) {
    if (chip.present == chips[chip.position].present) continue;
    nodes.set_chip(chip.id, chip.present);
    set_slice_nodes(machine, nodes, chip);
  }
}

void reboot(Machine& machine, Server& server, const Nodes& nodes, const Reboot& command) {
  const std::vector<int> late =
      command.late_chips ? select_chips(machine.chips, *command.late_chips) : std::vector<int>{};
  server.disconnect_all();
  machine.reboot();
  for (Chip& chip : machine.chips) chip.present = std::ranges::count(late, chip.id) == 0;
  nodes.make_fixed(machine.chips);
  for (const Chip& chip : machine.chips) set_slice_nodes(machine, nodes, chip);
}

}  // namespace

std::string run_command(Machine& machine, Server& server, const Nodes& nodes, const Command& command) {
  if (const auto* status = std::get_if<ShowStatus>(&command))
    return status->json ? status_json(machine, server) : status_text(machine);
  if (const auto* create = std::get_if<CreateSlice>(&command)) return create_slice_command(machine, *create);
  if (std::holds_alternative<ListFaultFunctions>(command)) return join(function_names(), "\n") + "\n";

  if (const auto* destroy = std::get_if<DestroySlice>(&command)) destroy_slice_command(machine, *destroy);
  if (const auto* fault = std::get_if<SetFault>(&command)) set_fault(machine, server, *fault);
  if (const auto* release = std::get_if<ReleaseCalls>(&command))
    release_calls(server, make_filter(machine, release->function, release->chips));
  if (std::holds_alternative<ClearFaults>(command)) clear_faults(server);
  if (const auto* change = std::get_if<ChangeSettings>(&command)) change_settings(machine, nodes, *change);
  if (machine.settings.stale_namespaces) server.watch_namespace_reads();
  if (const auto* options = std::get_if<Reboot>(&command)) reboot(machine, server, nodes, *options);
  if (std::holds_alternative<Down>(command)) server.stop();
  return "";
}

}  // namespace vnpu::sim
