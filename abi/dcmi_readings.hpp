// The part of libdcmi.so's binary interface that only the monitor uses: sensors, error counters and links.
#pragma once

#include "abi/dcmi.hpp"

namespace vnpu::dcmi {

enum Frequency : int { kFrequencyAiCore = 7 };
enum MemoryKind : int { kMemoryDdr = 0, kMemoryHbm = 2 };
enum NetworkHealth : int { kNetworkReachable = 0, kNetworkUnreachable = 3, kNetworkNotYetTested = 6 };

inline constexpr uint32_t kSubHccsCounters32 = 3;  // The buffer is an HccsCounters<uint32_t>.
inline constexpr uint32_t kSubHccsCounters64 = 5;  // The buffer is an HccsCounters<uint64_t>.
inline constexpr uint32_t kSubSioErrors = 0;       // The buffer is a SioErrors.

inline constexpr int kMaxHccsLinks = 16;

struct EccInfo {
  int32_t enabled;
  uint32_t single_bit_errors;
  uint32_t double_bit_errors;
  uint32_t total_single_bit_errors;
  uint32_t total_double_bit_errors;
  uint32_t single_bit_isolated_pages;
  uint32_t double_bit_isolated_pages;
};
static_assert(sizeof(EccInfo) == 28);

template <class Count>
struct HccsCounters {
  Count sent[kMaxHccsLinks];
  Count received[kMaxHccsLinks];
  Count crc_errors[kMaxHccsLinks];
  Count retries[kMaxHccsLinks];
  Count reserved[64];
};
static_assert(sizeof(HccsCounters<uint32_t>) == 512 && sizeof(HccsCounters<uint64_t>) == 1024);

struct SioErrors {
  uint16_t sent;
  uint16_t received;
  uint8_t reserved[8];
};
static_assert(sizeof(SioErrors) == 12);

// The rates are in GB/s. The caller sets the sampling time, and zeroes the totals, to which the driver adds.
struct HccsBandwidth {
  int32_t sampling_ms;
  double total_sent;
  double total_received;
  double sent[kMaxHccsLinks];
  double received[kMaxHccsLinks];
};
static_assert(sizeof(HccsBandwidth) == 280 && offsetof(HccsBandwidth, total_sent) == 8);

struct PcieRate {
  uint32_t lowest;
  uint32_t highest;
  uint32_t average;
};

// The caller sets the sampling time.
struct PcieBandwidth {
  int32_t sampling_ms;
  PcieRate sent_posted;
  PcieRate sent_non_posted;
  PcieRate sent_completions;
  PcieRate non_posted_latency;
  PcieRate received_posted;
  PcieRate received_non_posted;
  PcieRate received_completions;
};
static_assert(sizeof(PcieBandwidth) == 88 && offsetof(PcieBandwidth, received_posted) == 52);

// The rates are in MB/s.
struct RdmaBandwidth {
  uint32_t sent;
  uint32_t received;
};

// The places of the counters in NetworkCounters. Those that nothing reads have no name here.
enum NetworkCounter : int {
  kMacPausesSent = 0,
  kMacPausesReceived = 1,
  kMacPfcSent = 2,
  kMacPfcReceived = 11,
  kMacBadPacketsSent = 22,
  kMacBadBytesSent = 23,
  kMacBadPacketsReceived = 26,
  kMacBadBytesReceived = 27,
  kMacFcsErrors = 28,
  kRocePacketsReceived = 30,
  kRoceErrorsReceived = 31,
  kRocePacketsSent = 33,
  kRoceErrorsSent = 34,
  kRoceCnpReceived = 36,
  kRoceCnpSent = 37,
  kRoceUnexpectedAcks = 38,
  kRoceOutOfOrder = 39,
  kRoceVerificationErrors = 40,
  kRoceQueuePairErrors = 41,
  kRoceRetries = 42,
  kRoceEcnMarks = 43,
};

struct NetworkCounters {
  uint64_t counts[48];
  int64_t seconds;
  int64_t microseconds;
  uint8_t reserved[64];
};
static_assert(sizeof(NetworkCounters) == 464);

extern "C" {

int dcmi_get_device_voltage(int card, int device, uint32_t* centivolts);
int dcmi_get_device_frequency(int card, int device, Frequency kind, uint32_t* megahertz);
int dcmi_get_device_ecc_info(int card, int device, MemoryKind kind, EccInfo* info);
int dcmi_get_device_network_health(int card, int device, NetworkHealth* health);
int dcmi_get_netdev_pkt_stats_info(int card, int device, int port, NetworkCounters* counters);
int dcmi_mcu_get_power_info(int card, int* deciwatts);
// Each of these three returns only after its sampling time.
int dcmi_get_hccs_link_bandwidth_info(int card, int device, HccsBandwidth* bandwidth);
int dcmi_get_pcie_link_bandwidth_info(int card, int device, PcieBandwidth* bandwidth);
int dcmi_get_rdma_bandwidth_info(int card, int device, int port, uint32_t sampling_ms,
                                 RdmaBandwidth* bandwidth);

int dcmiv2_get_device_voltage(int dev, uint32_t* centivolts);
int dcmiv2_get_device_frequency(int dev, Frequency kind, uint32_t* megahertz);
int dcmiv2_get_device_ecc_info(int dev, MemoryKind kind, EccInfo* info);
int dcmiv2_get_device_network_health(int dev, NetworkHealth* health);
int dcmiv2_get_netdev_pkt_stats_info(int dev, int port, NetworkCounters* counters);
int dcmiv2_get_pcie_link_bandwidth_info(int dev, PcieBandwidth* bandwidth);
int dcmiv2_get_rdma_bandwidth_info(int dev, int port, uint32_t sampling_ms, RdmaBandwidth* bandwidth);

}  // extern "C"
}  // namespace vnpu::dcmi
