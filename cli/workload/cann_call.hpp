#pragma once

#include <dlfcn.h>

#include "abi/cann.hpp"

namespace vnpu::workload {

// Older releases lack some functions, and some functions are in optional libraries.
template <class Function, class... Arguments>
cann::Status call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
  return function == nullptr ? cann::not_supported : function(arguments...);
}
#define VNPU_CALL(name, ...) call<decltype(cann::name)>(#name, __VA_ARGS__)

}  // namespace vnpu::workload
