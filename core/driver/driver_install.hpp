#pragma once

#include <optional>
#include <string>

#include "core/base/trust.hpp"

namespace vnpu {

inline constexpr const char* standard_driver_folder = "/usr/local/Ascend/driver";
inline constexpr const char* install_info_file = "/etc/ascend_install.info";

// The folder that holds the driver on this host, such as /opt/Ascend/driver. It need not exist: boards such
// as the Atlas 200I keep their libraries in /usr/lib64.
[[nodiscard]] std::string find_driver_folder(const std::string& configured_prefix, PathChecker& paths);

// A value for LD_LIBRARY_PATH with which a program on the host finds the driver's libraries.
[[nodiscard]] std::string host_library_path(const std::string& driver_folder);

// The path of libdcmi.so, if there is one. Throws if others than root could change it.
[[nodiscard]] std::optional<std::string> find_dcmi_library(const std::string& driver_folder,
                                                           PathChecker& paths);

}  // namespace vnpu
