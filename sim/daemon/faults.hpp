// Makes chosen driver functions misbehave.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vnpu::sim {

struct Fault {
  enum class Kind { fail, hang, crash, late };
  Kind kind = Kind::fail;
  int code = 0;
  std::int64_t delay_ns = 0;
  std::int64_t after = 0;   // Calls to let through first.
  std::int64_t times = -1;  // Negative for every call.
};

// From "fail", "fail=CODE", "hang", "crash" or "late=SECONDS". Refuses an unknown function.
[[nodiscard]] Fault parse_fault(const std::string& function, std::string_view behaviour);

class Faults {
 public:
  void set(const std::string& function, const Fault& fault) { faults_[function] = fault; }
  void clear() { faults_.clear(); }
  // The fault that strikes this call, if one does.
  [[nodiscard]] std::optional<Fault> strike(const std::string& function);

 private:
  std::map<std::string, Fault> faults_;
};

}  // namespace vnpu::sim
