// libc_sec.so, libmmpa.so and libdrvdsmi_host.so. They do nothing, but the other libraries name them as the
// real ones do, so a library path that lacks one of the driver's two folders fails as on a real host.
extern "C" [[gnu::visibility("default")]] const char vnpu_sim_placeholder[] = "vnpu-sim";
