#pragma once

#include <string_view>

// The forms in which vnpu-device-plugin writes ASCEND_VISIBLE_DEVICES.
namespace vnpu {

// The chips follow this word. A runtime that does not know the word refuses the container, where it would
// take bare ids for whole chips without a limit.
inline constexpr std::string_view granted_prefix = "granted:";
// The plugin refuses a container in this way, because kubelet would make a failed pod again and again.
inline constexpr std::string_view refused_prefix = "refused:";

}  // namespace vnpu
