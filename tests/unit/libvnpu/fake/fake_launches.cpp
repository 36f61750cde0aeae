#include "tests/unit/libvnpu/fake/fake_stack.hpp"
#include "tests/unit/libvnpu/fake/launch_functions.hpp"

// The arguments are ignored, so one body serves every signature; the names are only the symbols' own.
#define FAKE_DEFINE_LAUNCH(name, stream_position)                  \
  [[gnu::visibility("default")]] int fake_##name() __asm__(#name); \
  int fake_##name() { return fake::run_prepared_launch((stream_position) < 0); }

// NOLINTBEGIN(readability-identifier-naming)
FAKE_RUNTIME_LAUNCHES(FAKE_DEFINE_LAUNCH)
FAKE_ACL_LAUNCHES(FAKE_DEFINE_LAUNCH)
// NOLINTEND(readability-identifier-naming)
