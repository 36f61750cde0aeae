// DCMI: error counters, the links between chips and the network port. The simulator carries no traffic, so
// each figure is made from its place in the answer. A reader that takes the wrong field gets a wrong figure.
#include <numeric>

#include "abi/dcmi_readings.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim::handlers {
namespace {

constexpr int hccs_links = 7;

bool has_hccs_and_roce(const Call& call) {
  return call.model().family == Family::a2 || call.model().family == Family::a3;
}

bool is_divided(const Call& call) { return !call.machine.slices_on(call.chip().id).empty(); }

template <class Count>
int give_hccs_counters(const Call& call, std::size_t size) {
  dcmi::HccsCounters<Count> counters{};
  if (size != sizeof counters) return dcmi::kInvalidParameter;
  for (int link = 1; link <= hccs_links; ++link) {
    // The counts have passed 32 bits, as they do within a minute of training.
    counters.sent[link] = static_cast<Count>((std::uint64_t{1} << 32) + 100 + link);
    counters.received[link] = static_cast<Count>((std::uint64_t{1} << 32) + 200 + link);
    counters.crc_errors[link] = link;
  }
  return call.give(counters);
}

}  // namespace

int ecc_info(Call& call) {
  if (call.arg(2) != (call.model().has_hbm() ? dcmi::kMemoryHbm : dcmi::kMemoryDdr))
    return dcmi::kUnsupported;
  return call.give(dcmi::EccInfo{.enabled = 1, .single_bit_errors = 2, .total_single_bit_errors = 4});
}

int link_counters(Call& call) {
  const auto size = static_cast<std::size_t>(call.arg(4));
  if (call.arg(2) == dcmi::kMainSio) {
    if (call.model().family < Family::a3 || call.arg(3) != dcmi::kSubSioErrors) return dcmi::kUnsupported;
    return size == sizeof(dcmi::SioErrors) ? call.give(dcmi::SioErrors{1, 2}) : dcmi::kInvalidParameter;
  }
  if (!has_hccs_and_roce(call)) return dcmi::kUnsupported;
  if (call.arg(3) == dcmi::kSubHccsCounters64) return give_hccs_counters<std::uint64_t>(call, size);
  if (call.arg(3) == dcmi::kSubHccsCounters32) return give_hccs_counters<std::uint32_t>(call, size);
  return dcmi::kUnsupported;
}

int hccs_bandwidth(Call& call) {
  if (!has_hccs_and_roce(call)) return dcmi::kUnsupported;
  if (is_divided(call)) return dcmi::kNotPermitted;
  auto rates = call.request.payload.as<dcmi::HccsBandwidth>();
  if (rates.sampling_ms < 1 || rates.sampling_ms > 1000) return dcmi::kInvalidParameter;
  for (int link = 1; link <= hccs_links; ++link) {
    rates.total_sent += rates.sent[link] = link;
    rates.total_received += rates.received[link] = link / 2.0;
  }
  return call.give(rates);
}

int pcie_bandwidth(Call& call) {
  if (is_divided(call) || !call.caller.exempt) return dcmi::kNotPermitted;
  if (call.model().family != Family::a2) return dcmi::kUnsupported;
  const int sampling_ms = call.request.payload.as<dcmi::PcieBandwidth>().sampling_ms;
  return call.give(dcmi::PcieBandwidth{sampling_ms,
                                       {10, 19, 15},
                                       {20, 29, 25},
                                       {30, 39, 35},
                                       {40, 49, 45},
                                       {50, 59, 55},
                                       {60, 69, 65},
                                       {70, 79, 75}});
}

int network_health(Call& call) {
  if (!call.model().is_910()) return dcmi::kUnsupported;
  return call.give(call.chip().health >= dcmi::kHealthMajor ? dcmi::kNetworkUnreachable
                                                            : dcmi::kNetworkReachable);
}

int network_counters(Call& call) {
  if (call.arg(2) != 0) return dcmi::kInvalidParameter;
  if (!has_hccs_and_roce(call)) return dcmi::kUnsupported;
  dcmi::NetworkCounters counters{};
  std::iota(std::begin(counters.counts), std::end(counters.counts), 0);
  return call.give(counters);
}

int rdma_bandwidth(Call& call) {
  if (call.arg(2) != 0 || call.arg(3) < 100 || call.arg(3) > 10'000) return dcmi::kInvalidParameter;
  return has_hccs_and_roce(call) ? call.give(dcmi::RdmaBandwidth{1, 2}) : dcmi::kUnsupported;
}

}  // namespace vnpu::sim::handlers
