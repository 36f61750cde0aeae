// AddressSanitizer ends a program at its start if any library is loaded before its own, because that library
// might replace malloc or another function that it watches. These libraries replace only functions of the
// Ascend stack, so they switch the check off. ASAN_OPTIONS still applies on top of these defaults.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer chose the name.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
