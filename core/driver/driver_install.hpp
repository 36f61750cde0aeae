#pragma once

#include <optional>
#include <string>

#include "core/base/trust.hpp"
#include "core/driver/device_nodes.hpp"

namespace vnpu {

inline constexpr const char* standard_driver_folder = "/usr/local/Ascend/driver";
inline constexpr const char* install_info_file = "/etc/ascend_install.info";

// The directory that holds the driver on this host, such as /opt/Ascend/driver. It need not exist: boards
// such as the Atlas 200I keep their libraries in /usr/lib64.
[[nodiscard]] std::string find_driver_folder(const std::string& configured_prefix, PathChecker& paths);

// Where no driver was found, this throws if a mistake in ascend_install.info is the cause.
void check_install_info_names_driver(PathChecker& paths);

// The user that the driver was installed for, usually HwHiAiUser. It owns the driver's device nodes.
[[nodiscard]] uid_t find_driver_user();

// The installers of Atlas 200 and 500 boards give the driver's files to that user, who is trusted there.
[[nodiscard]] PathChecker checker_for_driver(const PathChecker& paths, const DeviceNodes& nodes);

// A value for LD_LIBRARY_PATH with which a program on the host finds the driver's libraries.
[[nodiscard]] std::string host_library_path(const std::string& driver_folder);

// The path of libdcmi.so, if there is one. Throws if others than root could change it or a library that
// it may load.
[[nodiscard]] std::optional<std::string> find_dcmi_library(const std::string& driver_folder,
                                                           PathChecker& paths);

}  // namespace vnpu
