#include "libvnpu/common/truncation_guard.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

#include "abi/device_directory.hpp"

namespace vnpu::limiter {
namespace {

struct GuardedMapping {
  std::atomic<void*> address = nullptr;
  std::atomic<std::size_t> size = 0;
};

constinit std::array<GuardedMapping, max_devices + 8> guarded_mappings;
constinit std::atomic<bool> handler_installed = false;
struct sigaction earlier_action;

bool replace_with_zeros(const void* fault_address) {
  for (const GuardedMapping& mapping : guarded_mappings) {
    void* address = mapping.address;
    const std::size_t size = mapping.size;
    const auto offset =
        reinterpret_cast<std::uintptr_t>(fault_address) - reinterpret_cast<std::uintptr_t>(address);
    if (address == nullptr || offset >= size) continue;
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
           MAP_FAILED;
  }
  return false;
}

void on_bus_error(int number, siginfo_t* info, void* context) {
  const bool was_sent = info->si_code <= 0;
  if (!was_sent && replace_with_zeros(info->si_addr)) return;
  if (earlier_action.sa_handler == SIG_IGN && was_sent) return;

  const bool has_handler = earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN;
  if (!has_handler || (earlier_action.sa_flags & SA_RESETHAND) != 0) signal(number, SIG_DFL);
  if (!has_handler) {
    raise(number);
  } else if ((earlier_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_action.sa_sigaction(number, info, context);
  } else {
    earlier_action.sa_handler(number);
  }
}

void install_bus_error_handler() {
  if (handler_installed.exchange(true)) return;
  sigaction(SIGBUS, nullptr, &earlier_action);
  struct sigaction action = earlier_action;
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO | (earlier_action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER));
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

bool guard_against_truncation(void* address, std::size_t size) {
  install_bus_error_handler();
  for (GuardedMapping& mapping : guarded_mappings) {
    void* vacant = nullptr;
    if (!mapping.address.compare_exchange_strong(vacant, address)) continue;
    mapping.size = size;
    return true;
  }
  return false;
}

void stop_guarding(void* address) {
  for (GuardedMapping& mapping : guarded_mappings) {
    if (mapping.address != address) continue;
    mapping.size = 0;
    mapping.address = nullptr;
  }
}

}  // namespace vnpu::limiter
