#include "libvnpu/common/live_limits.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "abi/container_layout.hpp"
#include "libvnpu/common/file.hpp"
#include "libvnpu/common/limits.hpp"

namespace vnpu::limiter {

Fault LiveLimits::find(std::uint32_t device, LiveLimit& limit) {
  const Fault fault = page_ == nullptr ? open() : Fault::none;
  if (fault == Fault::none) limit = LiveLimit(*page_, device);
  return fault;
}

Fault LiveLimits::open() {
  using live_limits_v1::Page;
  const File file(container_layout::live_limits_file, O_RDONLY);
  if (!file) {
    if (errno != ENOENT) return fault_of_failed_open(Fault::limits_unreadable);
    const auto limits = Limits::read(container_layout::limits_file);
    if (!limits) return Fault::limits_unreadable;
    page_from_limits_file_.initialise(limits->lines());
    page_ = &page_from_limits_file_;
    return Fault::none;
  }
  if (file.status().st_size != sizeof(Page)) return Fault::limits_unreadable;
  void* mapping = mmap(nullptr, sizeof(Page), PROT_READ, MAP_SHARED, file.fd(), 0);
  if (mapping == MAP_FAILED) return Fault::no_host_memory;
  if (!static_cast<const Page*>(mapping)->is_sound()) {
    munmap(mapping, sizeof(Page));
    return Fault::limits_unreadable;
  }
  page_ = static_cast<const Page*>(mapping);
  return Fault::none;
}

}  // namespace vnpu::limiter
