// DCMI: which chips there are, what they are called and how they are connected.
#include <algorithm>

#include "abi/dcmi.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim::handlers {
namespace {

// A card's management controller takes the chip id after its NPUs.
bool has_mcu(const Model& model) { return !model.system_on_chip && model.family != Family::ascend910; }

bool tells_topology(const Model& model) { return model.family >= Family::a2; }

int give_card_and_chip(const Call& call, int device) {
  const int card = call.machine.chip_of(device).card;
  const std::vector<int> devices = devices_on_card(call, card);
  return call.give(CardAndChip{card, static_cast<int>(std::ranges::find(devices, device) - devices.begin())});
}

int give_label(const Call& call, int card) {
  dcmi::ElabelInfo label{};
  set_text(label.product_name, call.model().product.empty() ? call.model().key : call.model().product);
  set_text(label.model, "NA");
  set_text(label.manufacturer, "vnpu-sim");
  set_text(label.manufacturer_date, "NA");
  set_text(label.serial_number, "SIM" + std::to_string(1'000'000 + card));
  return call.give(label);
}

}  // namespace

std::vector<int> devices_on_card(const Call& call, std::int64_t card) {
  std::vector<int> devices = call.caller.devices;
  std::erase_if(devices, [&](int device) { return call.machine.chip_of(device).card != card; });
  return devices;
}

int resolve(const Call& call, std::size_t first_arg, int& device) {
  if (call.model().family == Family::ascend950) {
    device = call.device_at(call.arg(first_arg));
    return device < 0 ? dcmi::kInvalidDeviceId : dcmi::kOk;
  }
  const std::vector<int> devices = devices_on_card(call, call.arg(first_arg));
  const std::int64_t index = call.arg(first_arg + 1);
  if (devices.empty() || index < 0) return dcmi::kInvalidParameter;
  if (index == std::ssize(devices) && has_mcu(call.model())) return dcmi::kUnsupported;
  if (index >= std::ssize(devices)) return dcmi::kInvalidDeviceId;
  device = devices[index];
  return dcmi::kOk;
}

int card_list(Call& call) {
  std::vector<int> cards;
  for (const int device : call.caller.devices) cards.push_back(call.machine.chip_of(device).card);
  std::ranges::sort(cards);
  cards.erase(std::unique(cards.begin(), cards.end()), cards.end());
  return call.give_list(cards);
}

int device_list(Call& call) {
  std::vector<int> logic_ids;
  for (const int device : call.caller.devices) logic_ids.push_back(call.logic_of(device));
  return call.give_list(logic_ids);
}

int chips_in_card(Call& call) {
  const int count = static_cast<int>(devices_on_card(call, call.arg(0)).size());
  if (count == 0) return dcmi::kInvalidParameter;
  return call.give(ChipsInCard{count, has_mcu(call.model()) ? count : -1, -1});
}

int unit_type(Call& call) {
  const int code = resolve(call, 0, call.device);
  if (code == dcmi::kUnsupported) return call.give(dcmi::kUnitMcu);
  return code == dcmi::kOk ? call.give(dcmi::kUnitNpu) : code;
}

int physical_from_logic(Call& call) {
  const int device = call.device_at(call.arg(0));
  return device < 0 ? dcmi::kInvalidDeviceId : call.give(device);
}

int logic_from_physical(Call& call) {
  const int logic = call.logic_of(call.arg(0));
  return logic < 0 ? dcmi::kInvalidDeviceId : call.give(logic);
}

int card_from_logic(Call& call) {
  const int device = call.device_at(call.arg(0));
  return device < 0 ? dcmi::kNoSuchDevice : give_card_and_chip(call, device);
}

int card_from_physical(Call& call) {
  const int device = call.device_at(call.logic_of(call.arg(0)));
  return device < 0 ? dcmi::kNoSuchDevice : give_card_and_chip(call, device);
}

int chip_info(Call& call) {
  const Slice* slice = call.machine.find_slice(call.device);
  std::string name(call.model().chip_name);
  if (slice != nullptr) name += slice->shape->name.substr(0, slice->shape->name.find('_'));
  dcmi::ChipInfoV2 info{};
  set_text(info.chip_type, "Ascend");
  set_text(info.chip_name, name);
  set_text(info.chip_ver, "V1");
  set_text(info.npu_name, call.model().npu_name);
  info.aicore_cnt = slice != nullptr ? slice->shape->cores : call.model().cores;
  return call.give(info);
}

int product_type(Call& call) {
  return call.model().product.empty() ? dcmi::kUnsupported
                                      : call.give_text(std::string(call.model().product));
}

int board_info(Call& call) {
  return call.give(
      dcmi::BoardInfo{call.model().board_id, 1, 1, static_cast<std::uint32_t>(call.chip().card)});
}

int pcie_info(Call& call) {
  const Model& model = call.model();
  if (model.system_on_chip) return dcmi::kUnsupported;
  // Both chips of a Duo card show one address.
  const int slot = call.chip().position / (model.family == Family::ascend310p ? model.chips_per_card : 1);
  return call.give(dcmi::PcieInfo{.vendor_id = dcmi::kPciVendor,
                                  .subvendor_id = dcmi::kPciVendor,
                                  .device_id = model.pci_device(),
                                  .subdevice_id = 0x3000,
                                  .bus = 0x81U + slot});
}

int cpu_affinity(Call& call) {
  if (!tells_topology(call.model())) return dcmi::kUnsupported;
  constexpr int cpus_per_node = 24;
  constexpr int chips_per_node = 4;
  const int first = call.chip().position / chips_per_node * cpus_per_node;
  return call.give_text(std::to_string(first) + "-" + std::to_string(first + cpus_per_node - 1));
}

int die_id(Call& call) {
  if (call.arg(2) == dcmi::kNdie) return call.give(dcmi::DieId{});
  if (call.arg(2) != dcmi::kVdie && call.arg(2) != dcmi::kDdie) return dcmi::kInvalidParameter;
  if (call.arg(2) == dcmi::kVdie && call.machine.model.family == Family::ascend950) return dcmi::kUnsupported;
  return call.give(dcmi::DieId{{0xA0000000, 0, 0, 0, static_cast<std::uint32_t>(call.chip().id)}});
}

int card_label(Call& call) {
  if (devices_on_card(call, call.arg(0)).empty()) return dcmi::kInvalidParameter;
  return give_label(call, static_cast<int>(call.arg(0)));
}

int chip_label(Call& call) { return give_label(call, call.chip().card); }

int link_type(Call& call) {
  if (!tells_topology(call.model())) return dcmi::kUnsupported;
  int other_device = -1;
  if (const int code = resolve(call, 2, other_device); code != dcmi::kOk) return code;
  const Chip& one = call.chip();
  const Chip& other = call.machine.chip_of(other_device);
  const int group_size = call.machine.settings.hccs_group_size;
  if (one.id == other.id) return call.give(dcmi::kLinkSelf);
  if (one.card == other.card) return call.give(dcmi::kLinkSio);
  if (one.position / group_size != other.position / group_size) return call.give(dcmi::kLinkSys);
  if (call.model().family == Family::ascend950) return call.give(dcmi::kLinkUb);
  return call.give(call.model().family == Family::a3 ? dcmi::kLinkHccsSwitch : dcmi::kLinkHccs);
}

}  // namespace vnpu::sim::handlers
