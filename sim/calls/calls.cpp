#include "sim/calls/calls.hpp"

#include <algorithm>

namespace vnpu::sim {

int Call::device_at(std::int64_t logic) const {
  return logic >= 0 && logic < std::ssize(caller.devices) ? caller.devices[logic] : -1;
}

int Call::logic_of(std::int64_t wanted) const {
  const auto found = std::ranges::find(caller.devices, wanted);
  return found == caller.devices.end() ? -1 : static_cast<int>(found - caller.devices.begin());
}

Reply answer(Machine& machine, Process& caller, const Request& request) {
  Reply reply;
  Call call{machine, caller, request, reply.payload};
  if (is_dsmi_function(request.name())) {
    reply.code = answer_dsmi(call);
  } else {
    reply.code = is_dcmi_function(request.name()) ? answer_dcmi(call) : answer_hal(call);
  }
  reply.logic_id = call.logic_of(call.device);
  return reply;
}

std::optional<int> addressed_chip(Machine& machine, Process& caller, const Request& request) {
  Payload unused;
  const Call call{machine, caller, request, unused};
  int device = is_dcmi_function(request.name()) ? addressed_dcmi_device(call) : addressed_hal_device(call);
  if (is_dsmi_function(request.name())) device = call.device_at(call.arg(0));
  return device < 0 ? std::nullopt : std::optional(machine.chip_of(device).id);
}

std::vector<std::string> function_names() {
  std::vector<std::string> names{"driver_open"};
  add_dcmi_names(names);
  add_dsmi_names(names);
  add_hal_names(names);
  return names;
}

}  // namespace vnpu::sim
