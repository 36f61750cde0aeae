// One libFuzzer program for all targets: vnpu-fuzz --target=NAME [libFuzzer's options] [CORPUS...]
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets/targets.hpp"

namespace {
const vnpu::fuzz::Target* chosen = nullptr;
}

// libFuzzer leaves options with two dashes alone.
// NOLINTNEXTLINE(readability-identifier-naming,readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const vnpu::fuzz::Target& target : vnpu::fuzz::all_targets) {
    if (*argc > 1 && (*argv)[1] == "--target=" + std::string(target.name)) chosen = &target;
  }
  if (chosen != nullptr) return 0;
  (void)std::fputs("vnpu-fuzz: start with --target=NAME, where NAME is a folder of tests/fuzz/seeds\n",
                   stderr);
  std::exit(2);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
