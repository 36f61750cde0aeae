#include "core/driver/child/dcmi_library.hpp"

#include <dlfcn.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/driver/device_nodes.hpp"

namespace vnpu {
namespace {

// Some 950 boards name a node by the host's logic id, while its minor number stays the physical id.
int node_number(int logic, std::uint32_t physical) {
  const auto is_its_node = [&](int number) {
    const auto node = stat_path("/dev/" + node_name(number));
    return node && minor(node->st_rdev) == physical;
  };
  if (is_its_node(logic)) return logic;
  const std::vector<int> numbers = list_device_nodes("/dev").chips;
  const auto found = std::ranges::find_if(numbers, is_its_node);
  return found == numbers.end() ? static_cast<int>(physical) : *found;
}

}  // namespace

void DcmiResult::require() const {
  if (!ok()) throw DcmiFailure(*this);
}

DcmiLibrary::DcmiLibrary(const std::string& path) : handle_(::dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
  if (handle_ == nullptr)
    throw Error("cannot load the driver", ::dlerror(), "install the Ascend driver again");
  // One library exports both versions, so only the return code tells which this host has.
  const DcmiResult v1 = call(DCMI(dcmi_init));
  v2_ = v1.code == dcmi::kUnsupported;
  (v2_ ? call(DCMI(dcmiv2_init)) : v1).require();
}

void DcmiLibrary::find_chips() {
  chips_.clear();
  if (v2_) {
    find_chips_v2();
  } else {
    find_chips_v1();
  }
  std::ranges::sort(chips_, {}, &ChipAddress::id);
}

void* DcmiLibrary::symbol(const char* name) const { return ::dlsym(handle_, name); }

ChipAddress DcmiLibrary::chip(int id) {
  if (std::ranges::count(chips_, id, &ChipAddress::id) == 0) find_chips();
  const auto found = std::ranges::find(chips_, id, &ChipAddress::id);
  if (found == chips_.end()) throw DcmiFailure({"list of chips", dcmi::kNoSuchDevice});
  return *found;
}

// A chip that does not answer is left out, so that one faulty card does not take the others with it.
void DcmiLibrary::find_chips_v1() {
  std::array<int, dcmi::kMaxCards> cards{};
  int count = 0;
  DcmiResult listed = call(DCMI(dcmi_get_card_list), &count, cards.data(), dcmi::kMaxCards);
  if (listed.code == dcmi::kUnsupported)
    listed = call(DCMI(dcmi_get_card_num_list), &count, cards.data(), dcmi::kMaxCards);
  listed.require();
  for (int position = 0; position < std::min(count, dcmi::kMaxCards); ++position) {
    const int card = cards.at(position);
    int in_card = 0;
    if (!call(DCMI(dcmi_get_device_num_in_card), card, &in_card).ok()) continue;
    for (int index = 0; index < std::min(in_card, dcmi::kMaxCards); ++index) {
      int logic = 0;
      std::uint32_t physical = 0;
      if (call(DCMI(dcmi_get_device_logic_id), &logic, card, index).ok() &&
          call(DCMI(dcmi_get_device_phyid_from_logicid), logic, &physical).ok()) {
        chips_.push_back({static_cast<int>(physical), logic, card, index});
      }
    }
  }
}

void DcmiLibrary::find_chips_v2() {
  std::array<int, dcmi::kMaxCards> devices{};
  int count = 0;
  call(DCMI(dcmiv2_get_device_list), devices.data(), &count, dcmi::kMaxCards).require();
  for (int position = 0; position < std::min(count, dcmi::kMaxCards); ++position) {
    const int logic = devices.at(position);
    std::uint32_t physical = 0;
    if (call(DCMI(dcmiv2_get_chip_phy_id_by_dev_id), logic, &physical).ok()) {
      chips_.push_back({.id = node_number(logic, physical), .logic = logic});
    }
  }
}

}  // namespace vnpu
