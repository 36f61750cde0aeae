// Makes chosen driver functions misbehave.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu::sim {

// This selects calls by their function and by the chip that they address.
struct CallFilter {
  std::optional<std::string> function;    // Without one, every function matches.
  std::optional<std::vector<int>> chips;  // Without a list, every call matches, also one for the whole host.

  [[nodiscard]] bool matches(const std::string& called, std::optional<int> chip) const;
  bool operator==(const CallFilter&) const = default;
};

struct Fault {
  enum class Kind { fail, hang, crash, late, hold, hold_reply };
  Kind kind = Kind::fail;
  int code = 0;
  std::int64_t delay_ns = 0;
  std::int64_t after = 0;   // This many calls pass first.
  std::int64_t times = -1;  // A negative count strikes every call.
  CallFilter calls;
};

// Refuses a function that does not reach the driver.
void require_function(const std::string& function);

// Reads "fail", "fail=CODE", "hang", "crash", "late=SECONDS", "hold" or "hold-reply".
[[nodiscard]] Fault parse_fault(const std::string& function, std::string_view behaviour);

class Faults {
 public:
  // Replaces the fault that has the same function and chips.
  void set(const Fault& fault);
  void clear() { faults_.clear(); }
  // Stops holding the calls that the filter selects.
  void end_holds(const CallFilter& released);
  // Returns the fault that strikes this call, if one does. A fault for its chip goes before a general one.
  [[nodiscard]] std::optional<Fault> strike(const std::string& function, std::optional<int> chip);

 private:
  std::vector<Fault> faults_;
};

}  // namespace vnpu::sim
