#include "cli/workload/shown_totals.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "abi/dcmi.hpp"

namespace vnpu::workload {
namespace {

template <class Function, class... Arguments>
bool succeeds_on_handle(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(::dlsym(library, name));
  return function != nullptr && function(arguments...) == dcmi::kOk;
}
#define VNPU_DCMI(name, ...) \
  succeeds_on_handle<decltype(dcmi::name)>(library, #name __VA_OPT__(, ) __VA_ARGS__)

}  // namespace

// The table's layout differs between releases. In all of them, memory is shown as "USED / TOTAL" in MiB, and
// no other figure after a slash is as large.
std::uint64_t total_in_npu_smi() {
  FILE* output = ::popen("npu-smi info", "re");  // NOLINT(cert-env33-c): the command is fixed.
  if (output == nullptr) return 0;
  std::uint64_t largest_mib = 0;
  for (std::array<char, 512> line{}; std::fgets(line.data(), line.size(), output) != nullptr;) {
    for (const char* slash = std::strchr(line.data(), '/'); slash != nullptr;
         slash = std::strchr(slash + 1, '/'))
      largest_mib = std::max<std::uint64_t>(largest_mib, std::strtoull(slash + 1, nullptr, 10));
  }
  return ::pclose(output) == 0 ? largest_mib << 20 : 0;
}

std::uint64_t total_in_dcmi_by_handle() {
  void* library = ::dlopen("libdcmi.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return 0;
  dcmi::HbmInfo hbm{};
  if (!VNPU_DCMI(dcmi_init))
    return VNPU_DCMI(dcmiv2_init) && VNPU_DCMI(dcmiv2_get_device_hbm_info, 0, &hbm) ? hbm.memory_size << 20
                                                                                    : 0;
  int card = 0;
  int chip = 0;
  if (!VNPU_DCMI(dcmi_get_card_id_device_id_from_logicid, &card, &chip, 0U)) return 0;
  if (VNPU_DCMI(dcmi_get_device_hbm_info, card, chip, &hbm) && hbm.memory_size != 0)
    return hbm.memory_size << 20;
  dcmi::MemoryInfo ddr{};
  return VNPU_DCMI(dcmi_get_device_memory_info_v3, card, chip, &ddr) ? ddr.memory_size << 20 : 0;
}

}  // namespace vnpu::workload
