// Answers driver functions from the state of a Machine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/protocol.hpp"

namespace vnpu::sim {

struct Call {
  Machine& machine;
  Process& caller;
  const Request& request;
  Payload& result;
  int device = -1;  // The one addressed, for functions that address one.

  [[nodiscard]] const Model& model() const { return machine.model; }
  [[nodiscard]] const Chip& chip() const { return machine.chip_of(device); }
  [[nodiscard]] std::int64_t arg(std::size_t index) const { return request.args.at(index); }

  // The caller's device with this logic id, or -1.
  [[nodiscard]] int device_at(std::int64_t logic) const;
  // The caller's logic id for this device, or -1.
  [[nodiscard]] int logic_of(std::int64_t wanted) const;

  // These return success, which is 0 in both DCMI and the HAL.
  template <typename T>
  [[nodiscard]] int give(const T& value) const {
    result.set(value);
    return 0;
  }
  template <typename T>
  [[nodiscard]] int give_list(const std::vector<T>& items) const {
    result.set_bytes(items.data(), items.size() * sizeof(T));
    return 0;
  }
  [[nodiscard]] int give_text(const std::string& text) const {
    result.set_bytes(text.c_str(), text.size() + 1);
    return 0;
  }
};

[[nodiscard]] Reply answer(Machine& machine, Process& caller, const Request& request);

// Returns the physical id of the chip that a request addresses, or nothing for a call to the whole host.
[[nodiscard]] std::optional<int> addressed_chip(Machine& machine, Process& caller, const Request& request);

// Every function that reaches the driver, and so can be counted and made to fail.
[[nodiscard]] std::vector<std::string> function_names();

[[nodiscard]] inline bool is_dcmi_function(std::string_view name) { return name.starts_with("dcmi"); }
[[nodiscard]] inline bool is_dsmi_function(std::string_view name) { return name.starts_with("dsmi"); }

[[nodiscard]] int answer_dsmi(Call& call);
[[nodiscard]] int answer_dcmi(Call& call);
[[nodiscard]] int answer_hal(Call& call);
// These return the device that the call addresses, or -1.
[[nodiscard]] int addressed_dcmi_device(const Call& call);
[[nodiscard]] int addressed_hal_device(const Call& call);
void add_dcmi_names(std::vector<std::string>& names);
void add_dsmi_names(std::vector<std::string>& names);
void add_hal_names(std::vector<std::string>& names);

}  // namespace vnpu::sim
