#include "core/discover/read_request.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"
#include "core/base/text.hpp"
#include "core/discover/mounted_file.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_npu_info_bytes = 16 << 10;

bool preloads(const std::string& text, const std::string& library) {
  return std::ranges::any_of(split(text, "\n"), [&](std::string_view line) {
    return std::ranges::any_of(split(line.substr(0, line.find('#')), " \t:"),
                               [&](std::string_view entry) { return entry == library; });
  });
}

// A limiter is in force only with both its library and a preload file that names it.
bool limiter_is_mounted(const Container& container, const std::string& library) {
  try {
    return preloads(read_mounted_preload(container), library) && open_mounted_file(container, library);
  } catch (const Error&) {
    return false;  // Engines put a folder where a mount's source is missing.
  }
}

std::optional<std::string> read_npu_info(const Container& container) {
  if (const Mount* file = container.mount_at(npu_info_file); file != nullptr && file->is_bind()) {
    return RootDir("/").read(file->source, max_npu_info_bytes);
  }
  const Mount* folder = container.mount_at(parent_path(npu_info_file));
  if (folder == nullptr || !folder->is_bind()) return std::nullopt;
  return RootDir(folder->source).read(base_name(npu_info_file), max_npu_info_bytes);
}

}  // namespace

RequestFacts find_request_facts(const Container& container) {
  return {.npu_info = read_npu_info(container),
          .hami_limiter_loads = limiter_is_mounted(container, hami_limiter_file),
          .vcann_limiter_loads = limiter_is_mounted(container, vcann_limiter_file)};
}

Request read_request(const Container& container) {
  return parse_request(container, names_devices(container) ? find_request_facts(container) : RequestFacts());
}

}  // namespace vnpu
