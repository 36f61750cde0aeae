#include "core/discover/limiter_inputs.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "abi/container_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/root_dir.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_library_bytes = 16 << 20;

#if defined(__aarch64__)
constexpr int native_machine = EM_AARCH64;
#elif defined(__x86_64__)
constexpr int native_machine = EM_X86_64;
#else
#error "Ascend drivers exist for x86-64 and arm64 only"
#endif

bool is_whole_native_library(const std::string& bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  // The section table comes last, so a truncated file lacks it.
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_DYN &&
         header.e_machine == native_machine &&
         header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize <= bytes.size();
}

std::string read_limiter(const char* path_inside) {
  const std::string path = private_path(base_name(path_inside));
  auto bytes = read_file(path, max_library_bytes);
  if (!bytes || !is_whole_native_library(*bytes)) {
    throw Error("cannot enforce the limit",
                fmt::format("{} is {}", path, bytes ? "not a library for this machine" : "missing"),
                "install vnpu-runtime again");
  }
  return std::move(*bytes);
}

void check_place_of_our_directory(const Container& container) {
  for (const Mount& mount : container.mounts) {
    if (!is_within(mount.destination, container_layout::folder)) continue;
    throw Error("cannot enforce the limit",
                fmt::format("the container has a mount of its own at {}", mount.destination),
                "mount that elsewhere", RefusalKind::bad_request);
  }
  if (container.rootfs.empty()) return;
  if (!RootDir(container.rootfs).has_no_room_for(RootDir::Kind::directory, container_layout::folder)) return;
  throw Error("cannot enforce the limit",
              fmt::format("the image's {} is not a directory", container_layout::folder),
              "remove it from the image", RefusalKind::bad_request);
}

}  // namespace

LimiterInputs find_limiter_inputs(const Container& container) {
  check_place_of_our_directory(container);
  return {.memory_library = read_limiter(container_layout::memory_library),
          .compute_library = read_limiter(container_layout::compute_library),
          .earlier_preload = find_earlier_preload(container)};
}

}  // namespace vnpu
