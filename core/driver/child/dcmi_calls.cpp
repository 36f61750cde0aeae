#include "core/driver/child/dcmi_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/child/readings.hpp"
#include "core/driver/driver_error.hpp"
#include "core/driver/ids.hpp"
#include "core/driver/namespace_sweep.hpp"

namespace vnpu {
namespace {

constexpr int mib_shift = 20;

// The driver leaves out the terminator of a string that fills its field.
std::string field_text(std::span<const char> field) {
  return {field.data(), ::strnlen(field.data(), field.size())};
}

void add_names(const DcmiLibrary& dcmi, const ChipAddress& at, Chip& chip) {
  dcmi::ChipInfoV2 newer{};
  dcmi::ChipInfo older{};
  if (dcmi.call_on(at, DCMI(dcmi_get_device_chip_info_v2), DCMI(dcmiv2_get_device_chip_info), &newer).ok()) {
    chip.name = field_text(newer.chip_name);
    chip.aicore = static_cast<int>(newer.aicore_cnt);
  } else if (!dcmi.is_v2() && dcmi.call(DCMI(dcmi_get_device_chip_info), at.card, at.index, &older).ok()) {
    chip.name = field_text(older.chip_name);
    chip.aicore = static_cast<int>(older.aicore_cnt);
  }
  std::array<char, 128> product{};
  if (!dcmi.is_v2() &&
      dcmi.call(DCMI(dcmi_get_product_type), at.card, at.index, product.data(), product.size()).ok()) {
    chip.product = field_text(product);
  }
  dcmi::DieId die{};
  const dcmi::DieType die_type = dcmi.is_v2() ? dcmi::kDdie : dcmi::kVdie;  // A 950 has no VDIE.
  if (dcmi.call_on(at, DCMI(dcmi_get_device_die_v2), DCMI(dcmiv2_get_device_die_id), die_type, &die).ok()) {
    for (const std::uint32_t word : die.soc_die)
      chip.die_id += fmt::format("{}{:08X}", chip.die_id.empty() ? "" : "-", word);
  }
}

void add_location(const DcmiLibrary& dcmi, const ChipAddress& at, Chip& chip) {
  dcmi::PcieInfo pci{};
  if (!dcmi.call_on(at, DCMI(dcmi_get_device_pcie_info_v2), DCMI(dcmiv2_get_device_pcie_info), &pci).ok())
    return;
  chip.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.device, pci.function);
  const std::string node =
      read_file(fmt::format("/sys/bus/pci/devices/{}/numa_node", chip.pci_address), 64 << 10).value_or("");
  if (const auto number = parse_unsigned(trim(node))) chip.numa_node = static_cast<int>(*number);
}

// The driver fills what it does not know with ones.
std::uint64_t bytes_of(const dcmi::ComputingResource& resource) {
  return resource.memory_size == UINT64_MAX ? 0 : resource.memory_size << mib_shift;
}

void add_state(const DcmiLibrary& dcmi, const ChipAddress& at, ChipReport& report) {
  const auto processes = processes_on(dcmi, at);
  report.state = {.chip = at.id, .processes = processes ? static_cast<int>(processes->size()) : 0};
  std::uint32_t health = 0;
  const DcmiResult health_read =
      dcmi.call_on(at, DCMI(dcmi_get_device_health), DCMI(dcmiv2_get_device_health), &health);
  if (health_read.ok() && health <= dcmi::kHealthCritical) report.state.health = static_cast<int>(health);
  int flag = 0;
  std::uint32_t flag_v2 = 0;
  const DcmiResult share_read = dcmi.is_v2()
                                    ? dcmi.call(DCMI(dcmiv2_get_device_share_enable), at.logic, &flag_v2)
                                    : dcmi.call(DCMI(dcmi_get_device_share_enable), at.card, at.index, &flag);
  report.state.shared = share_read.ok() && (flag != 0 || flag_v2 != 0);
  report.incomplete |= !health_read.ok() || (!share_read.ok() && dcmi_failure_may_pass(share_read.code));
}

// Of the cards with two chips, only the A3 has HBM. Releases without the policy call cannot part the dies.
bool needs_other_die(const DcmiLibrary& dcmi, const Chip& chip) {
  if (dcmi.is_v2() || !chip.has_hbm || std::ranges::count(dcmi.chips(), chip.card, &ChipAddress::card) != 2)
    return false;
  dcmi::DiePolicy policy = dcmi::kDiesTogether;
  return !dcmi.call(DCMI(dcmi_get_multi_die_policy), &policy).ok() || policy == dcmi::kDiesTogether;
}

int link_between(const DcmiLibrary& dcmi, const ChipAddress& a, const ChipAddress& b) {
  int link = dcmi::kLinkUnknown;
  const DcmiResult result =
      dcmi.is_v2()
          ? dcmi.call(DCMI(dcmiv2_get_topo_info_by_device_id), a.logic, b.logic, &link)
          : dcmi.call(DCMI(dcmi_get_topo_info_by_device_id), a.card, a.index, b.card, b.index, &link);
  // The links are cached for the whole boot, so a passing failure must not read as "no link".
  if (!result.ok() && dcmi_failure_may_pass(result.code)) result.require();
  // Older releases say "unknown" with the numbers that now mean SIO and UB.
  const bool misread = (link == dcmi::kLinkSio && !dcmi.is_v2() && a.card != b.card) ||
                       (link == dcmi::kLinkUb && !dcmi.is_v2());
  return result.ok() && !misread ? link : dcmi::kLinkUnknown;
}

template <class Answer>
DcmiResult query_vdev(const DcmiLibrary& dcmi, const ChipAddress& at, std::uint32_t question,
                      Answer& answer) {
  std::uint32_t size = sizeof answer;
  return dcmi.call_on(at, DCMI(dcmi_get_device_info), DCMI(dcmiv2_get_device_info), dcmi::kMainVdev, question,
                      &answer, &size);
}

// Another start may make or destroy a slice between the two calls, and the room would then not match the
// list.
void read_list_and_room(const DcmiLibrary& dcmi, const ChipAddress& chip, dcmi::SocTotalResource& total,
                        dcmi::SocFreeResource& free) {
  query_vdev(dcmi, chip, dcmi::kSubVdevTotal, total).require();
  for (int tries = 0; tries < slice_ids_per_chip; ++tries) {
    const dcmi::SocTotalResource before = std::exchange(total, {});
    query_vdev(dcmi, chip, dcmi::kSubVdevFree, free).require();
    query_vdev(dcmi, chip, dcmi::kSubVdevTotal, total).require();
    if (std::ranges::equal(before.vdev_id, total.vdev_id)) return;
  }
}

// The last guard against 65535, which would destroy every slice of the chip, and against automatic ids.
void require_slice_of(const ChipAddress& at, int id, const char* function) {
  if (!is_slice_id(id) || chip_of(id) != at.id) throw DcmiFailure({function, dcmi::kInvalidParameter});
}

}  // namespace

std::map<int, int> list_cards(DcmiLibrary& dcmi) {
  dcmi.find_chips();
  std::map<int, int> cards;
  for (const ChipAddress& at : dcmi.chips()) cards[at.id] = at.card;
  return cards;
}

ChipReport query_report(const DcmiLibrary& dcmi, const ChipAddress& at) {
  const MemoryFigures memory = memory_of(dcmi, at);
  ChipReport report{.chip = {.id = at.id,
                             .logic_id = at.logic,
                             .card = at.card,
                             .index_in_card = at.index,
                             .memory_bytes = memory.total,
                             .has_hbm = memory.hbm}};
  add_names(dcmi, at, report.chip);
  add_location(dcmi, at, report.chip);
  report.chip.needs_other_die = needs_other_die(dcmi, report.chip);
  report.incomplete = memory.total == 0 || report.chip.name.empty();
  add_state(dcmi, at, report);
  return report;
}

Topology query_topology(const DcmiLibrary& dcmi, const std::vector<int>& chips) {
  Topology topology{.chips = chips};
  std::vector<ChipAddress> asked = dcmi.chips();
  std::erase_if(asked, [&](const ChipAddress& at) { return std::ranges::count(chips, at.id) == 0; });
  for (const ChipAddress& a : asked) {
    for (const ChipAddress& b : asked) {
      if (a.id >= b.id) continue;
      const int link = link_between(dcmi, a, b);
      const bool fabric = link == dcmi::kLinkHccs || link == dcmi::kLinkHccsSwitch ||
                          link == dcmi::kLinkSio || link == dcmi::kLinkUb;
      if (fabric || link == dcmi::kLinkPix || link == dcmi::kLinkPxb)
        topology.links.push_back({a.id, b.id, fabric});
    }
  }
  return topology;
}

ChipSlices query_slices(const DcmiLibrary& dcmi, const ChipAddress& chip) {
  sweep_ended_namespaces();
  dcmi::SocTotalResource total{};
  dcmi::SocFreeResource free{};
  read_list_and_room(dcmi, chip, total, free);
  ChipSlices found{.free_aicore = static_cast<int>(free.computing.aic),
                   .free_aicpu = free.computing.device_aicpu,
                   .free_memory_bytes = bytes_of(free.computing)};
  for (const std::uint32_t id :
       std::span(total.vdev_id, std::min<std::size_t>(total.vdev_num, std::size(total.vdev_id)))) {
    dcmi::VdevQuery query{.vdev_id = id};
    if (const DcmiResult result = query_vdev(dcmi, chip, dcmi::kSubVdevQuery, query); !result.ok()) {
      // Leaving a slice out would read as "it is gone", so that needs the driver's word.
      dcmi::SocTotalResource now{};
      query_vdev(dcmi, chip, dcmi::kSubVdevTotal, now).require();
      if (std::ranges::count(now.vdev_id, id) != 0) result.require();
      continue;
    }
    const dcmi::VdevQueryInfo& info = query.query_info;
    found.slices.push_back(
        {static_cast<int>(id), field_text(info.name), info.is_container_used != 0, bytes_of(info.computing)});
  }
  return found;
}

int create_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id,
                   const std::string& template_name) {
  require_slice_of(chip, id, "dcmi_create_vdevice");
  dcmi::CreateVdevRequest request{.vdev_id = static_cast<std::uint32_t>(id), .vfg_id = dcmi::kAutomaticId};
  template_name.copy(request.template_name, sizeof request.template_name - 1);
  dcmi::CreateVdevResult made{};
  dcmi.call(DCMI(dcmi_create_vdevice), chip.card, chip.index, &request, &made).require();
  return static_cast<int>(made.vdev_id);
}

void destroy_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id) {
  require_slice_of(chip, id, "dcmi_set_destroy_vdevice");
  dcmi.call(DCMI(dcmi_set_destroy_vdevice), chip.card, chip.index, id).require();
}

void set_device_share(const DcmiLibrary& dcmi, const ChipAddress& chip, bool shared) {
  sweep_ended_namespaces();
  dcmi.call_on(chip, DCMI(dcmi_set_device_share_enable), DCMI(dcmiv2_set_device_share_enable), shared ? 1 : 0)
      .require();
}

}  // namespace vnpu
