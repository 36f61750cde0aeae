#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "abi/dcmi.hpp"

// Names a DCMI function for DcmiLibrary::call, with the type from its declaration.
#define DCMI(function) (::vnpu::DcmiFunction<decltype(::vnpu::dcmi::function)>{#function})

namespace vnpu {

template <class Signature>
struct DcmiFunction {
  const char* name;
};

struct DcmiResult {
  const char* function = "";
  int code = dcmi::kOk;

  [[nodiscard]] bool ok() const { return code == dcmi::kOk; }
  void require() const;  // Throws a DcmiFailure unless ok.
};

struct DcmiFailure : std::exception {
  explicit DcmiFailure(DcmiResult failed) : result(failed) {}
  DcmiResult result;
};

// One chip's ids. Version 1 of DCMI takes card and index, version 2 the logic id.
struct ChipAddress {
  int id = 0;
  int logic = 0;
  int card = -1;
  int index = 0;
};

// libdcmi.so, loaded and initialised.
class DcmiLibrary {
 public:
  explicit DcmiLibrary(const std::string& path);

  [[nodiscard]] bool is_v2() const { return v2_; }
  // Lists the chips afresh.
  void find_chips();
  [[nodiscard]] const std::vector<ChipAddress>& chips() const { return chips_; }
  // Looks again for a chip that the last listing left out.
  [[nodiscard]] ChipAddress chip(int id);

  // A function that this driver release lacks counts as unsupported.
  template <class... Parameters>
  DcmiResult call(DcmiFunction<int(Parameters...)> function,
                  std::type_identity_t<Parameters>... arguments) const {
    const auto address = reinterpret_cast<int (*)(Parameters...)>(symbol(function.name));
    return {function.name, address == nullptr ? dcmi::kUnsupported : address(arguments...)};
  }

  // Calls whichever of a pair of functions this driver serves.
  template <class V1, class V2, class... Arguments>
  DcmiResult call_on(const ChipAddress& chip, V1 v1, V2 v2, Arguments... arguments) const {
    return v2_ ? call(v2, chip.logic, arguments...) : call(v1, chip.card, chip.index, arguments...);
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;
  void find_chips_v1();
  void find_chips_v2();

  void* handle_;
  bool v2_ = false;
  std::vector<ChipAddress> chips_;
};

}  // namespace vnpu
