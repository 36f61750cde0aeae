// npu-smi: the driver's command-line tool. It knows the simulator only through DCMI.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>

#include "sim/tools/smi_chips.hpp"

namespace vnpu::smi {
namespace {

using namespace dcmi;

constexpr int usage_status = 2;
constexpr const char* smi_usage = R"(Usage: npu-smi info [-m | -l]
       npu-smi info -t topo|vnpu-mode|multi-die-policy
       npu-smi info -t device-share|info-vnpu|memory -i CARD [-c CHIP]
       npu-smi set -t device-share -i CARD [-c CHIP] -d 0|1
       npu-smi set -t create-vnpu -i CARD -c CHIP -f TEMPLATE [-v ID]
       npu-smi set -t destroy-vnpu -i CARD -c CHIP -v ID
       npu-smi set -t vnpu-mode|vnpu-cfg-recover|device-share-cfg-recover|multi-die-policy -d 0|1
)";

struct Options {
  std::string type;
  std::string template_name;
  std::map<char, int> numbers;  // -i, -c, -d and -v.

  [[nodiscard]] bool has(char letter) const { return numbers.contains(letter); }
};

bool set_smi_option(Options& options, const std::string& name, const std::string& value) {
  if (name == "-t" || name == "-f") {
    (name == "-t" ? options.type : options.template_name) = value;
    return true;
  }
  const bool numeric = name == "-i" || name == "-c" || name == "-d" || name == "-v";
  const bool digits =
      !value.empty() && value.size() <= 9 && value.find_first_not_of("0123456789") == std::string::npos;
  if (numeric && digits) options.numbers[name[1]] = static_cast<int>(std::strtol(value.c_str(), nullptr, 10));
  return numeric && digits;
}

std::optional<Options> parse_options(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string& name = words[i];
    if (name == "-m" || name == "-l") {
      options.type = name;
    } else if (++i == words.size() || !set_smi_option(options, name, words[i])) {
      return std::nullopt;
    }
  }
  return options;
}

int refuse_usage() {
  std::fputs(smi_usage, stderr);
  return usage_status;
}

// The real tool exits with the low byte of the code.
int exit_status(int code) { return (code & 0xff) == 0 && code != kOk ? 1 : code & 0xff; }

void field(const char* label, const std::string& value) {
  std::printf("\t%-30s : %s\n", label, value.c_str());
}

int finish(int code, const std::string& type) {
  if (code != kOk) std::printf("Failed to run %s. ret is %d\n", type.c_str(), code);
  return exit_status(code);
}

int show_slices(const Npu& npu) {
  SocTotalResource total{};
  uint32_t size = sizeof total;
  int code = npu.call(dcmi_get_device_info, dcmiv2_get_device_info, kMainVdev, kSubVdevTotal, &total, &size);
  if (code != kOk) return code;
  std::printf(
      "| Total number of vnpu: %-43u |\n| Vnpu ID | Vgroup ID | Container ID | Status | Template Name     "
      "|\n",
      total.vdev_num);
  for (uint32_t i = 0; code == kOk && i < total.vdev_num; ++i) {
    VdevQuery slice{.vdev_id = total.vdev_id[i]};
    size = sizeof slice;
    code = npu.call(dcmi_get_device_info, dcmiv2_get_device_info, kMainVdev, kSubVdevQuery, &slice, &size);
    const VdevQueryInfo& info = slice.query_info;
    std::printf("| %-7u | %-9u | %012lx | %-6u | %-17.16s |\n", slice.vdev_id, info.vfg_id, info.container_id,
                info.is_container_used, info.name);
  }
  return code;
}

std::optional<int> show_chip(const Npu& npu, const std::string& type) {
  if (type == "info-vnpu") return show_slices(npu);
  if (type == "memory") {
    const Memory memory = npu.memory();
    field(memory.hbm ? "HBM Capacity(MB)" : "Capacity(MB)", std::to_string(memory.total_mib));
  } else if (type == "device-share") {
    bool shared = false;
    if (const int code = npu.get_shared(shared); code != kOk) return code;
    field("Device-share Status", shared ? "True" : "False");
  } else {
    return std::nullopt;
  }
  field("Chip ID", std::to_string(npu.chip));
  return kOk;
}

std::optional<int> change_chip(const Npu& npu, Options& options) {
  if (options.type == "device-share" && options.has('d')) {
    return npu.call(dcmi_set_device_share_enable, dcmiv2_set_device_share_enable, options.numbers['d']);
  }
  if (options.type == "destroy-vnpu" && options.has('c') && options.has('v')) {
    return dcmi_set_destroy_vdevice(npu.card, npu.chip, options.numbers['v']);
  }
  if (options.type != "create-vnpu" || !options.has('c') || options.template_name.empty())
    return std::nullopt;
  CreateVdevRequest request{options.has('v') ? options.numbers['v'] : kAutomaticId, kAutomaticId};
  options.template_name.copy(request.template_name, sizeof request.template_name - 1);
  CreateVdevResult result{};
  return dcmi_create_vdevice(npu.card, npu.chip, &request, &result);
}

// Nothing if the options make no sense.
std::optional<int> for_chosen_chips(const std::vector<Npu>& npus, Options& options, bool change) {
  if (!options.has('i')) return std::nullopt;
  std::optional<int> code = kInvalidParameter;
  for (const Npu& npu : npus) {
    if (npu.card != options.numbers['i'] || (options.has('c') && npu.chip != options.numbers['c'])) continue;
    code = change ? change_chip(npu, options) : show_chip(npu, options.type);
    if (code != kOk) break;
  }
  return code;
}

std::optional<int> show(const std::vector<Npu>& npus, Options& options) {
  int code = kOk;
  if (options.type.empty()) {
    print_overview(npus);
  } else if (options.type == "-m") {
    print_mapping(npus);
  } else if (options.type == "-l") {
    std::map<int, int> chips_by_card;
    for (const Npu& npu : npus) ++chips_by_card[npu.card];
    field("Total Count", std::to_string(chips_by_card.size()));
    for (const auto& [card, chips] : chips_by_card) {
      field("NPU ID", std::to_string(card));
      field("Chip Count", std::to_string(chips));
    }
  } else if (options.type == "topo") {
    print_topology(npus);
  } else if (int mode = 0; options.type == "vnpu-mode") {
    code = dcmi_get_vdevice_mode(&mode);
    if (code == kOk) field("vnpu-mode", mode == kModeContainer ? "docker" : "VM");
  } else if (DiePolicy policy{}; options.type == "multi-die-policy") {
    code = dcmi_get_multi_die_policy(&policy);
    if (code == kOk) field("Multi-die policy", policy == kDiesTogether ? "UNION_POLICY" : "INDEP_POLICY");
  } else {
    return for_chosen_chips(npus, options, false);
  }
  return code;
}

std::optional<int> change(const std::vector<Npu>& npus, Options& options) {
  if (options.has('d')) {
    const int value = options.numbers['d'];
    if (options.type == "vnpu-mode") return dcmi_set_vdevice_mode(value);
    if (options.type == "vnpu-cfg-recover") return dcmi_set_vnpu_config_recover_mode(value);
    if (options.type == "multi-die-policy")
      return dcmi_set_multi_die_policy(value == 0 ? kDiesTogether : kDiesIndependent);
    if (options.type == "device-share-cfg-recover") {
      return (npus.front().v2 ? dcmiv2_set_device_share_config_recover_mode
                              : dcmi_set_device_share_config_recover_mode)(value);
    }
  }
  return for_chosen_chips(npus, options, true);
}

int run_smi(const std::vector<std::string>& words) {
  if (words.size() == 1 && (words[0] == "--help" || words[0] == "-h"))
    return std::fputs(smi_usage, stdout) < 0 ? 1 : 0;
  std::optional<Options> options = parse_options(words);
  if (!options || words.empty() || (words[0] != "info" && words[0] != "set")) return refuse_usage();
  std::vector<Npu> npus;
  if (const int code = find_npus(npus); code != kOk || npus.empty()) {
    std::printf(code == kResourceOccupied
                    ? "dcmi model initialized failed, because the device is used. ret is %d\n"
                    : "dcmi module initialize failed. ret is %d\n",
                code);
    return exit_status(code == kOk ? kNoSuchDevice : code);
  }
  const std::optional<int> code = words[0] == "set" ? change(npus, *options) : show(npus, *options);
  if (!code) return refuse_usage();
  if (words[0] == "set" && code == kOk) field("Status", "OK");
  return finish(*code, options->type);
}

}  // namespace
}  // namespace vnpu::smi

int main(int argc, char** argv) { return vnpu::smi::run_smi({argv + 1, argv + argc}); }
