#include "sim/tools/smi_chips.hpp"

#include <algorithm>

namespace vnpu::smi {
namespace {

using namespace dcmi;

int find_with_v2(std::vector<Npu>& npus) {
  int ids[kMaxCards];
  int count = 0;
  int code = dcmiv2_init();
  if (code == kOk) code = dcmiv2_get_device_list(ids, &count, kMaxCards);
  for (int i = 0; i < count; ++i) npus.push_back({ids[i], 0, ids[i], true});
  return code;
}

int add_card(int card, std::vector<Npu>& npus) {
  int count = 0;
  int code = dcmi_get_device_num_in_card(card, &count);
  for (int chip = 0; code == kOk && chip < count; ++chip) {
    npus.push_back({card, chip});
    code = dcmi_get_device_logic_id(&npus.back().logic, card, chip);
  }
  return code;
}

}  // namespace

int find_npus(std::vector<Npu>& npus) {
  int code = dcmi_init();
  if (code == kUnsupported) return find_with_v2(npus);
  int cards[kMaxCards];
  int count = 0;
  if (code == kOk) code = dcmi_get_card_list(&count, cards, kMaxCards);
  for (int i = 0; code == kOk && i < count; ++i) code = add_card(cards[i], npus);
  return code;
}

unsigned Npu::physical_id() const {
  uint32_t id = 0;
  std::ignore =
      v2 ? dcmiv2_get_chip_phy_id_by_dev_id(logic, &id) : dcmi_get_device_phyid_from_logicid(logic, &id);
  return id;
}

std::string Npu::name() const {
  ChipInfoV2 info{};
  return call(dcmi_get_device_chip_info_v2, dcmiv2_get_device_chip_info, &info) == kOk ? info.chip_name
                                                                                       : "NA";
}

Memory Npu::memory() const {
  if (HbmInfo hbm{}; call(dcmi_get_device_hbm_info, dcmiv2_get_device_hbm_info, &hbm) == kOk) {
    return {hbm.memory_usage, hbm.memory_size, true};
  }
  MemoryInfo ddr{};
  if (dcmi_get_device_memory_info_v3(card, chip, &ddr) != kOk) return {};
  return {ddr.memory_size - ddr.memory_available, ddr.memory_size, false};
}

std::vector<ProcMemInfo> Npu::processes() const {
  std::vector<ProcMemInfo> entries(kMaxProcesses);
  int count = 0;
  call(dcmi_get_device_resource_info, dcmiv2_get_device_proc_mem_info, entries.data(), &count);
  entries.resize(count);
  return entries;
}

int Npu::get_shared(bool& shared) const {
  int flag = 0;
  uint32_t flag_v2 = 0;
  const int code =
      v2 ? dcmiv2_get_device_share_enable(logic, &flag_v2) : dcmi_get_device_share_enable(card, chip, &flag);
  shared = flag != 0 || flag_v2 != 0;
  return code;
}

}  // namespace vnpu::smi
