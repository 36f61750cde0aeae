#pragma once

#include <atomic>

namespace vnpu::limiter {

enum class Library { hal, dsmi, dcmi, cann };

// Returns the definition that a call would have reached without this library, or null.
[[nodiscard]] void* find_next_symbol(Library library, const char* name);

[[nodiscard]] int unsupported_status(Library library);

// This class finds a function of the Ascend stack on first use. It does not remember a miss, because the
// library may be loaded later.
template <typename Function>
class NextSymbol {
 public:
  constexpr NextSymbol(Library library, const char* name) : library_(library), name_(name) {}

  [[nodiscard]] Function* get() {
    Function* function = function_.load(std::memory_order_acquire);
    if (function == nullptr) [[unlikely]] {
      function = reinterpret_cast<Function*>(find_next_symbol(library_, name_));
      function_.store(function, std::memory_order_release);
    }
    return function;
  }

  // The real function may well be missing: a client that tests for an optional function finds our export of
  // it, and then calls it.
  template <typename... Arguments>
  int operator()(Arguments... arguments) {
    Function* function = get();
    return function != nullptr ? function(arguments...) : unsupported_status(library_);
  }

 private:
  Library library_;
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace vnpu::limiter

// Defines real_<name>, with the type of the declaration of <name>.
#define VNPU_NEXT_SYMBOL(library, name) \
  constinit ::vnpu::limiter::NextSymbol<decltype(name)> real_##name(::vnpu::limiter::Library::library, #name)
