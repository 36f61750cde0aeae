#include "libvnpu/common/next_symbol.hpp"

#include <dlfcn.h>

#include <array>
#include <span>

#include "abi/cann.hpp"
#include "abi/dcmi.hpp"
#include "abi/dsmi.hpp"
#include "abi/hal.hpp"

// These functions moved from libdl to libc in glibc 2.34. Weak references without a version bind to either
// library. A program without libdl needs none, because it cannot have loaded the driver.
#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror
__asm__(".symver dlopen,dlopen@\n.symver dlsym,dlsym@\n.symver dlerror,dlerror@");

namespace vnpu::limiter {
namespace {

std::span<const char* const> file_names(Library library) {
  static constexpr std::array hal_names{hal::library_name};
  static constexpr std::array dsmi_names{dsmi::library_name, "libdcmi.so"};
  static constexpr std::array dcmi_names{"libdcmi.so"};
  static constexpr std::array cann_names{"libruntime.so", "libacl_rt_impl.so"};
  if (library == Library::cann) return cann_names;
  if (library == Library::dsmi) return dsmi_names;
  return library == Library::hal ? hal_names : dcmi_names;
}

}  // namespace

void* find_next_symbol(Library library, const char* name) {
  if (&dlopen == nullptr) return nullptr;
  void* symbol = dlsym(RTLD_NEXT, name);
  for (const char* file_name : file_names(library)) {
    // RTLD_NEXT misses a stack that was opened with RTLD_LOCAL. The handle is kept either way, so that the
    // address stays good. Nothing is ever loaded here: loading the HAL claims the chips.
    void* handle = dlopen(file_name, RTLD_LAZY | RTLD_NOLOAD);
    if (symbol == nullptr && handle != nullptr) symbol = dlsym(handle, name);
  }
  dlerror();  // The program must not find our failed look-ups in dlerror.
  return symbol;
}

int unsupported_status(Library library) {
  if (library == Library::cann) return cann::not_supported;
  return library == Library::dcmi ? dcmi::kUnsupported : hal::not_supported;
}

}  // namespace vnpu::limiter
