// This is what the files that define CANN's own function names have in common.
#pragma once

#include <tuple>
#include <utility>

#include "abi/cann.hpp"
#include "libvnpu/common/next_symbol.hpp"
#include "libvnpu/compute/metering.hpp"

namespace vnpu::limiter {

extern constinit Metering process_metering;

// One call of a program can pass several hooked layers of CANN, and only the outermost one counts.
class HookedCall {
 public:
  HookedCall() : is_outermost_(!std::exchange(is_in_hook, true)) {}
  HookedCall(const HookedCall&) = delete;
  HookedCall& operator=(const HookedCall&) = delete;
  ~HookedCall() { is_in_hook = !is_outermost_; }

  [[nodiscard]] bool is_outermost() const { return is_outermost_; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool is_in_hook = false;
  bool is_outermost_;
};

template <std::size_t Index, typename... Parameters>
std::tuple_element_t<Index, std::tuple<Parameters...>> parameter_of(cann::Status (*)(Parameters...));

}  // namespace vnpu::limiter

#define VNPU_EACH_0(f, name)
#define VNPU_EACH_1(f, name) f(name, 0)
#define VNPU_EACH_2(f, name) VNPU_EACH_1(f, name), f(name, 1)
#define VNPU_EACH_3(f, name) VNPU_EACH_2(f, name), f(name, 2)
#define VNPU_EACH_4(f, name) VNPU_EACH_3(f, name), f(name, 3)
#define VNPU_EACH_5(f, name) VNPU_EACH_4(f, name), f(name, 4)
#define VNPU_EACH_6(f, name) VNPU_EACH_5(f, name), f(name, 5)
#define VNPU_EACH_7(f, name) VNPU_EACH_6(f, name), f(name, 6)
#define VNPU_EACH_8(f, name) VNPU_EACH_7(f, name), f(name, 7)
#define VNPU_EACH_9(f, name) VNPU_EACH_8(f, name), f(name, 8)
#define VNPU_EACH_10(f, name) VNPU_EACH_9(f, name), f(name, 9)
#define VNPU_PARAMETER(name, index) decltype(limiter::parameter_of<index>(name)) a##index
#define VNPU_ARGUMENT(name, index) a##index

// Defines a function with the parameters a0, a1 and so on. The wrapper gets the remaining arguments and then
// a function that makes the real call.
#define VNPU_HOOK(name, count, wrapper, ...)                                                    \
  static VNPU_NEXT_SYMBOL(cann, name);                                                          \
  extern "C" Status name(VNPU_EACH_##count(VNPU_PARAMETER, name)) {                             \
    const auto real_call = [&] { return real_##name(VNPU_EACH_##count(VNPU_ARGUMENT, name)); }; \
    const limiter::HookedCall call;                                                             \
    return call.is_outermost() ? wrapper(__VA_ARGS__ __VA_OPT__(, ) real_call) : real_call();   \
  }
