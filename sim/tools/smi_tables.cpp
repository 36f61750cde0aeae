// The tables of npu-smi, in the real tool's shape.
#include <cstdio>

#include "sim/tools/smi_chips.hpp"

namespace vnpu::smi {
namespace {

using namespace dcmi;

void print_rule(char line) {
  const auto run = [&](std::size_t length) { return std::string(length, line); };
  std::printf("+%s+%s+%s+\n", run(27).c_str(), run(15).c_str(), run(52).c_str());
}

const char* health_word(const Npu& npu) {
  constexpr const char* words[] = {"OK", "Warning", "Alarm", "Critical"};
  uint32_t health = kHealthAbsent;
  npu.call(dcmi_get_device_health, dcmiv2_get_device_health, &health);
  return health < std::size(words) ? words[health] : "UNKNOWN";
}

void print_npu(const Npu& npu) {
  char power[16] = "NA";
  if (int deciwatts = 0;
      npu.call(dcmi_get_device_power_info, dcmiv2_get_device_power_info, &deciwatts) == kOk) {
    std::snprintf(power, sizeof power, "%.1f", deciwatts / 10.0);
  }
  char bus[48] = "NA";
  if (PcieInfo pci{}; npu.call(dcmi_get_device_pcie_info_v2, dcmiv2_get_device_pcie_info, &pci) == kOk) {
    std::snprintf(bus, sizeof bus, "%04X:%02X:%02X.%X", static_cast<unsigned>(pci.domain), pci.bus,
                  pci.device, pci.function);
  }
  int temperature = 0;
  uint32_t load = 0;
  npu.call(dcmi_get_device_temperature, dcmiv2_get_device_temperature, &temperature);
  npu.call(dcmi_get_device_utilization_rate, dcmiv2_get_device_utilization_rate, kRateAiCore, &load);
  const Memory memory = npu.memory();
  char sizes[96];
  std::snprintf(sizes, sizeof sizes, "%s%-5lu/ %lu", memory.hbm ? "0    / 0          " : "", memory.used_mib,
                memory.total_mib);

  std::printf("| %-5d %-19s | %-13s | %-11s %-17d %-20s |\n", npu.card, npu.name().c_str(), health_word(npu),
              power, temperature, "0    / 0");
  std::printf("| %-5d %-19u | %-13s | %-11u %-38s |\n", npu.chip, npu.physical_id(), bus, load, sizes);
  print_rule('=');
}

// The pids are the host's, so inside a container this usually finds nothing.
std::string process_name(int pid) {
  char path[32];
  char name[32] = "";
  std::snprintf(path, sizeof path, "/proc/%d/comm", pid);
  if (FILE* file = std::fopen(path, "re")) {
    if (std::fscanf(file, "%31[ -~]", name) != 1) *name = '\0';
    std::fclose(file);
  }
  return name;
}

void print_processes(const Npu& npu) {
  const std::vector<ProcMemInfo> processes = npu.processes();
  if (processes.empty()) std::printf("| No running processes found in NPU %-60d |\n", npu.card);
  for (const ProcMemInfo& process : processes) {
    std::printf("| %-7d %-17d | %-13d | %-24s | %-23lu |\n", npu.card, npu.chip, process.proc_id,
                process_name(process.proc_id).c_str(), process.proc_mem_usage >> 20);
  }
  print_rule('=');
}

const char* link_word(const Npu& one, const Npu& other) {
  constexpr const char* words[] = {"X", "SYS", "PHB", "HCCS", "PXB", "PIX", "SIO", "HCCS_SW", "UB", "NA"};
  int link = kLinkUnknown;
  std::ignore = one.v2 ? dcmiv2_get_topo_info_by_device_id(one.logic, other.logic, &link)
                       : dcmi_get_topo_info_by_device_id(one.card, one.chip, other.card, other.chip, &link);
  return words[link];
}

}  // namespace

void print_overview(const std::vector<Npu>& npus) {
  char version[64] = "NA";
  std::ignore =
      (npus.front().v2 ? dcmiv2_get_driver_version : dcmi_get_driver_version)(version, sizeof version);
  std::printf("+%s+\n| npu-smi %-24s Version: %-52s |\n", std::string(96, '-').c_str(), version,
              (std::string(version) + " (simulated)").c_str());
  print_rule('-');
  std::printf("| %-25s | %-13s | %s|\n", "NPU   Name", "Health",
              "Power(W)    Temp(C)           Hugepages-Usage(page)");
  std::printf("| %-25s | %-13s | %-29s %-20s |\n", "Chip  Phy-ID", "Bus-Id", "AICore(%)   Memory-Usage(MB)",
              npus.front().memory().hbm ? "HBM-Usage(MB)" : "");
  print_rule('=');
  for (const Npu& npu : npus) print_npu(npu);
  print_rule('-');
  std::printf("| %-25s | %-13s | %-24s | %-23s |\n", "NPU     Chip", "Process id", "Process name",
              "Process memory(MB)");
  print_rule('=');
  for (const Npu& npu : npus) print_processes(npu);
}

void print_mapping(const std::vector<Npu>& npus) {
  std::printf("\t%-14s %-14s %-14s %-14s %s\n", "NPU ID", "Chip ID", "Chip Logic ID", "Chip Phy-ID",
              "Chip Name");
  for (const Npu& npu : npus) {
    const std::string name = npu.name();
    std::printf("\t%-14d %-14d %-14d %-14u %s%s\n", npu.card, npu.chip, npu.logic, npu.physical_id(),
                name.starts_with("Ascend") ? "" : "Ascend ", name.c_str());
  }
}

void print_topology(const std::vector<Npu>& npus) {
  std::printf("%-9s", "");
  for (const Npu& npu : npus) std::printf("NPU%-6u", npu.physical_id());
  for (const Npu& one : npus) {
    std::printf("\nNPU%-6u", one.physical_id());
    for (const Npu& other : npus) std::printf("%-9s", link_word(one, other));
  }
  std::printf("\n");
}

}  // namespace vnpu::smi
