// Runs npu-demo with CANN and the driver opened at run time.
//
//     open-demo global|local STEP...

#include <dlfcn.h>

#include <cstdio>
#include <cstring>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const int scope = std::strcmp(argv[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
  void* plugin = dlopen("$ORIGIN/libnpu_demo_plugin.so", RTLD_LAZY | scope);
  void* entry = plugin != nullptr ? dlsym(plugin, "main") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "open-demo: %s\n", dlerror());
    return 2;
  }
  return reinterpret_cast<int (*)(int, char**)>(entry)(argc - 1, argv + 1);
}
