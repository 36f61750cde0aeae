// This file builds libc_sec.so and libmmpa.so. They do nothing, but the other libraries need them as the real
// ones do. A library path that lacks one of the driver's two directories therefore fails as on a real host.
extern "C" [[gnu::visibility("default")]] const char vnpu_sim_placeholder[] = "vnpu-sim";
