#include "core/driver/child/link_readings.hpp"

#include <fmt/core.h>

#include <utility>

#include "abi/dcmi_readings.hpp"

namespace vnpu {
namespace {

// These are npu-exporter's default sampling time and the shortest that the network port accepts.
constexpr int link_sampling_ms = 200;
constexpr std::uint32_t network_sampling_ms = 100;
constexpr int network_port = 0;
constexpr int last_hccs_link = 7;

// HCCS uses links 1 to 7, except on the Atlas 9000 A3's two main boards, where it starts at link 2.
int first_hccs_link(const DcmiLibrary& dcmi, const ChipAddress& at) {
  std::uint32_t board = 0;
  (void)dcmi.call(DCMI(dcmi_get_mainboard_id), at.card, at.index, &board);
  return board == 0x1c || board == 0x1d ? 2 : 1;
}

template <class Answer>
bool query_device_info(const DcmiLibrary& dcmi, const ChipAddress& at, dcmi::MainCommand topic,
                       std::uint32_t question, Answer& answer) {
  std::uint32_t size = sizeof answer;
  return dcmi
      .call_on(at, DCMI(dcmi_get_device_info), DCMI(dcmiv2_get_device_info), topic, question, &answer, &size)
      .ok();
}

NamedFigures read_hbm_ecc(const DcmiLibrary& dcmi, const ChipAddress& at) {
  dcmi::EccInfo ecc{};
  if (!dcmi.call_on(at, DCMI(dcmi_get_device_ecc_info), DCMI(dcmiv2_get_device_ecc_info), dcmi::kMemoryHbm,
                    &ecc)
           .ok())
    return {};
  return {{"enable_flag", ecc.enabled},
          {"single_bit_error_cnt", ecc.single_bit_errors},
          {"double_bit_error_cnt", ecc.double_bit_errors},
          {"total_single_bit_error_cnt", ecc.total_single_bit_errors},
          {"total_double_bit_error_cnt", ecc.total_double_bit_errors},
          {"single_bit_isolated_pages_cnt", ecc.single_bit_isolated_pages},
          {"double_bit_isolated_pages_cnt", ecc.double_bit_isolated_pages}};
}

template <class Count>
NamedFigures read_hccs_counters(const DcmiLibrary& dcmi, const ChipAddress& at, std::uint32_t question) {
  dcmi::HccsCounters<Count> counters{};
  NamedFigures figures;
  if (dcmi.is_v2() || !query_device_info(dcmi, at, dcmi::kMainHccs, question, counters)) return figures;
  for (int link = first_hccs_link(dcmi, at); link <= last_hccs_link; ++link) {
    figures[fmt::format("tx_cnt_{}", link)] = static_cast<double>(counters.sent[link]);
    figures[fmt::format("rx_cnt_{}", link)] = static_cast<double>(counters.received[link]);
    figures[fmt::format("crc_err_cnt_{}", link)] = static_cast<double>(counters.crc_errors[link]);
  }
  return figures;
}

NamedFigures read_sio_errors(const DcmiLibrary& dcmi, const ChipAddress& at) {
  dcmi::SioErrors errors{};
  if (!query_device_info(dcmi, at, dcmi::kMainSio, dcmi::kSubSioErrors, errors)) return {};
  return {{"crc_tx_err_cnt", errors.sent}, {"crc_rx_err_cnt", errors.received}};
}

NamedFigures read_network_counters(const DcmiLibrary& dcmi, const ChipAddress& at) {
  static constexpr std::pair<const char*, dcmi::NetworkCounter> names[] = {
      {"mac_tx_pause_num", dcmi::kMacPausesSent},
      {"mac_rx_pause_num", dcmi::kMacPausesReceived},
      {"mac_tx_pfc_pkt_num", dcmi::kMacPfcSent},
      {"mac_rx_pfc_pkt_num", dcmi::kMacPfcReceived},
      {"mac_tx_bad_pkt_num", dcmi::kMacBadPacketsSent},
      {"mac_tx_bad_oct_num", dcmi::kMacBadBytesSent},
      {"mac_rx_bad_pkt_num", dcmi::kMacBadPacketsReceived},
      {"mac_rx_bad_oct_num", dcmi::kMacBadBytesReceived},
      {"info_rx_fcs_num", dcmi::kMacFcsErrors},
      {"info_rx_ecn_num", dcmi::kRoceEcnMarks},
      {"roce_rx_all_pkt_num", dcmi::kRocePacketsReceived},
      {"roce_rx_err_pkt_num", dcmi::kRoceErrorsReceived},
      {"roce_tx_all_pkt_num", dcmi::kRocePacketsSent},
      {"roce_tx_err_pkt_num", dcmi::kRoceErrorsSent},
      {"roce_rx_cnp_pkt_num", dcmi::kRoceCnpReceived},
      {"roce_tx_cnp_pkt_num", dcmi::kRoceCnpSent},
      {"roce_unexpected_ack_num", dcmi::kRoceUnexpectedAcks},
      {"roce_out_of_order_num", dcmi::kRoceOutOfOrder},
      {"roce_verification_err_num", dcmi::kRoceVerificationErrors},
      {"roce_qp_status_err_num", dcmi::kRoceQueuePairErrors},
      {"roce_new_pkt_rty_num", dcmi::kRoceRetries}};
  dcmi::NetworkCounters counters{};
  NamedFigures figures;
  if (!dcmi.call_on(at, DCMI(dcmi_get_netdev_pkt_stats_info), DCMI(dcmiv2_get_netdev_pkt_stats_info),
                    network_port, &counters)
           .ok())
    return figures;
  for (const auto& [name, place] : names) figures[name] = static_cast<double>(counters.counts[place]);
  return figures;
}

NamedFigures sample_hccs(const DcmiLibrary& dcmi, const ChipAddress& at) {
  dcmi::HccsBandwidth rates{.sampling_ms = link_sampling_ms};
  if (dcmi.is_v2() || !dcmi.call(DCMI(dcmi_get_hccs_link_bandwidth_info), at.card, at.index, &rates).ok())
    return {};
  NamedFigures figures{{"profiling_time", rates.sampling_ms},
                       {"total_tx", rates.total_sent},
                       {"total_rx", rates.total_received}};
  for (int link = first_hccs_link(dcmi, at); link <= last_hccs_link; ++link) {
    figures[fmt::format("tx_{}", link)] = rates.sent[link];
    figures[fmt::format("rx_{}", link)] = rates.received[link];
  }
  return figures;
}

NamedFigures sample_network(const DcmiLibrary& dcmi, const ChipAddress& at) {
  dcmi::RdmaBandwidth rates{};
  if (!dcmi.call_on(at, DCMI(dcmi_get_rdma_bandwidth_info), DCMI(dcmiv2_get_rdma_bandwidth_info),
                    network_port, network_sampling_ms, &rates)
           .ok())
    return {};
  return {{"tx", rates.sent}, {"rx", rates.received}};
}

NamedFigures pcie_figures(const dcmi::PcieBandwidth& rates, std::uint32_t dcmi::PcieRate::*figure) {
  return {{"tx_p_bw", rates.sent_posted.*figure},          {"tx_np_bw", rates.sent_non_posted.*figure},
          {"tx_cpl_bw", rates.sent_completions.*figure},   {"rx_p_bw", rates.received_posted.*figure},
          {"rx_np_bw", rates.received_non_posted.*figure}, {"rx_cpl_bw", rates.received_completions.*figure}};
}

}  // namespace

ChipCounters query_counters(const DcmiLibrary& dcmi, const ChipAddress& chip) {
  ChipCounters counters{.hbm_ecc = read_hbm_ecc(dcmi, chip),
                        .hccs = read_hccs_counters<std::uint64_t>(dcmi, chip, dcmi::kSubHccsCounters64),
                        .sio = read_sio_errors(dcmi, chip),
                        .network = read_network_counters(dcmi, chip)};
  // Older drivers count only in 32 bits.
  if (counters.hccs.empty())
    counters.hccs = read_hccs_counters<std::uint32_t>(dcmi, chip, dcmi::kSubHccsCounters32);
  return counters;
}

ChipBandwidth query_bandwidth(const DcmiLibrary& dcmi, const ChipAddress& chip) {
  ChipBandwidth bandwidth{.hccs = sample_hccs(dcmi, chip), .network = sample_network(dcmi, chip)};
  dcmi::PcieBandwidth pcie{.sampling_ms = link_sampling_ms};
  if (dcmi.call_on(chip, DCMI(dcmi_get_pcie_link_bandwidth_info), DCMI(dcmiv2_get_pcie_link_bandwidth_info),
                   &pcie)
          .ok()) {
    bandwidth.pcie_lowest = pcie_figures(pcie, &dcmi::PcieRate::lowest);
    bandwidth.pcie_highest = pcie_figures(pcie, &dcmi::PcieRate::highest);
    bandwidth.pcie_average = pcie_figures(pcie, &dcmi::PcieRate::average);
  }
  return bandwidth;
}

}  // namespace vnpu
