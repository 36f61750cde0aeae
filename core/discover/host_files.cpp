#include "core/discover/host_files.hpp"

#include <sys/statvfs.h>

#include "core/base/files.hpp"

namespace vnpu {

HostFiles find_host_files(const Container& container, const Request& request, const Config& config,
                          const DriverLocation& driver, PathChecker& paths) {
  HostFiles files{.driver = find_driver_files(request, config, driver.folder, driver.nodes, paths, container),
                  .control_nodes = find_control_nodes(driver.dev_folder, driver.nodes),
                  .chips = driver.nodes.chips,
                  .engine_sockets = find_engine_sockets(request)};
  files.image = find_image_facts(container, files.driver);
  if (request.needs_limiter()) files.limiter = find_limiter_inputs(container);
  return files;
}

LeaseDirectory find_lease_directory(const std::string& path) {
  struct statvfs status {};
  std::string existing = path;
  while (::statvfs(existing.c_str(), &status) != 0 && existing != "/") existing = parent_path(existing);
  return {.path = path, .nodev = (status.f_flag & ST_NODEV) != 0, .noexec = (status.f_flag & ST_NOEXEC) != 0};
}

}  // namespace vnpu
