#include "core/request/soft_quota.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/root_dir.hpp"
#include "core/base/text.hpp"
#include "core/oci/mounted_file.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

constexpr std::size_t max_npu_info_bytes = 16 << 10;
constexpr const char* npu_info_file = "/etc/enpu/vcann-rt/npu_info.config";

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

SoftQuota parse_npu_info(std::string_view text) {
  const auto setting = [&](const char* key) {
    return Setting{fmt::format("npu_info.config's {}", key), value_of_key(text, key).value_or("")};
  };
  SoftQuota quota{.memory = {parse_memory(setting("memory-quota"))}};
  // Policy 1 is fixed-share. The other two let a container take idle time, which a cap would forbid.
  if (setting("scheduling-policy").tidy() == "1")
    quota.compute_percent = parse_compute(setting("aicore-quota"));
  return quota;
}

SoftQuota read_npu_info_quota(const Container& container) {
  const auto text = read_npu_info(container);
  return text ? parse_npu_info(*text) : SoftQuota();
}

SoftQuota read_unenforced_quota(const Container& container) {
  SoftQuota quota;
  const auto text = read_npu_info(container);
  if (text && !limiter_is_mounted(container, "/opt/enpu/vcann-rt/lib/libvruntime.so"))
    quota = parse_npu_info(*text);
  const Setting hami{quota_variable, value_in(container.env, quota_variable)};
  if (hami.is_set() && !limiter_is_mounted(container, "/hami-vnpu-core/libvnpu.so"))
    quota.memory.push_back(parse_memory(hami));
  return quota;
}

}  // namespace vnpu
