#include "sim/daemon/faults.hpp"

#include <algorithm>
#include <cstdlib>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sim/calls/calls.hpp"
#include "sim/options/values.hpp"

namespace vnpu::sim {
namespace {

std::int64_t parse_delay(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && seconds >= 0 && seconds <= 86400)
    return static_cast<std::int64_t>(seconds * 1e9);
  throw Error("cannot use delay " + quote(text), "it is not a time from 0 to 86400 seconds",
              "write it like late=1.5");
}

}  // namespace

bool CallFilter::matches(const std::string& called, std::optional<int> chip) const {
  return (!function || *function == called) && (!chips || (chip && std::ranges::count(*chips, *chip) != 0));
}

void require_function(const std::string& function) {
  const std::vector<std::string> names = function_names();
  if (std::ranges::count(names, function) != 0) return;
  const std::optional<std::string> likely = closest(function, names);
  throw Error("cannot set a fault on " + quote(function), "no such function reaches the driver",
              likely ? "did you mean " + *likely + "?" : "see 'vnpu-sim fault list'");
}

Fault parse_fault(const std::string& function, std::string_view behaviour) {
  require_function(function);
  if (behaviour == "hang") return {.kind = Fault::Kind::hang};
  if (behaviour == "crash") return {.kind = Fault::Kind::crash};
  if (behaviour == "hold") return {.kind = Fault::Kind::hold};
  if (behaviour == "hold-reply") return {.kind = Fault::Kind::hold_reply};
  if (behaviour == "fail")
    return {.code = is_dcmi_function(function) ? dcmi::kInternalError : hal::inner_error};
  if (behaviour.starts_with("fail=")) {
    return {.code = static_cast<int>(parse_number(behaviour.substr(5), "error code", INT32_MIN, INT32_MAX))};
  }
  if (behaviour.starts_with("late=")) {
    return {.kind = Fault::Kind::late, .delay_ns = parse_delay(std::string(behaviour.substr(5)))};
  }
  throw Error("cannot set fault " + quote(behaviour), "it is unknown",
              "use fail, fail=CODE, hang, crash, late=SECONDS, hold or hold-reply");
}

void Faults::set(const Fault& fault) {
  std::erase_if(faults_, [&](const Fault& old) { return old.calls == fault.calls; });
  faults_.insert(fault.calls.chips ? faults_.begin() : faults_.end(), fault);
}

void Faults::end_holds(const CallFilter& released) {
  for (Fault& fault : faults_) {
    if (fault.kind != Fault::Kind::hold && fault.kind != Fault::Kind::hold_reply) continue;
    if (released.function && released.function != fault.calls.function) continue;
    if (!released.chips) {
      fault.times = 0;
    } else if (fault.calls.chips) {
      std::erase_if(*fault.calls.chips,
                    [&](int chip) { return std::ranges::count(*released.chips, chip) != 0; });
    }
  }
}

std::optional<Fault> Faults::strike(const std::string& function, std::optional<int> chip) {
  const auto found = std::ranges::find_if(
      faults_, [&](const Fault& fault) { return fault.times != 0 && fault.calls.matches(function, chip); });
  if (found == faults_.end()) return std::nullopt;
  Fault& fault = *found;
  if (fault.after > 0) {
    --fault.after;
    return std::nullopt;
  }
  if (fault.times > 0) --fault.times;
  return fault;
}

}  // namespace vnpu::sim
