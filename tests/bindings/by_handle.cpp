// Reaches AscendCL as torch_npu does, by dlsym on a local handle, and prints the total that it is told.

#include <dlfcn.h>

#include <cstdio>

#include "abi/cann.hpp"

#define LOOK_UP(library, name) (reinterpret_cast<decltype(&vnpu::cann::name)>(dlsym(library, #name)))

int main() {
  void* acl = dlopen("libascendcl.so", RTLD_LAZY | RTLD_LOCAL);
  if (acl == nullptr || LOOK_UP(acl, aclInit)(nullptr) != 0 || LOOK_UP(acl, aclrtSetDevice)(0) != 0) return 2;
  std::int64_t total = 0;
  LOOK_UP(acl, aclrtGetDeviceInfo)(0, vnpu::cann::attribute_total_memory, &total);
  void* block = nullptr;
  const int whole = LOOK_UP(acl, aclrtMallocAlign32)(&block, total, vnpu::cann::huge_first);
  const int more = LOOK_UP(acl, aclrtMallocAlign32)(&block, 1, vnpu::cann::huge_first);
  std::printf("total %ld MiB, all of it %d, one more byte %d\n", total >> 20, whole, more);
}
