#include "libvnpu/common/truncation_guard.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace vnpu::limiter {
namespace {

constinit std::atomic<void*> guarded_address = nullptr;
constinit std::atomic<std::size_t> guarded_size = 0;
constinit std::atomic<bool> handler_installed = false;
struct sigaction earlier_action;

bool replace_with_zeros(const void* fault_address) {
  void* address = guarded_address;
  const auto offset =
      reinterpret_cast<std::uintptr_t>(fault_address) - reinterpret_cast<std::uintptr_t>(address);
  return address != nullptr && offset < guarded_size &&
         mmap(address, guarded_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
              0) != MAP_FAILED;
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

}  // namespace

void guard_against_truncation(void* address, std::size_t size) {
  guarded_size = size;
  guarded_address = address;
  if (address == nullptr || handler_installed.exchange(true)) return;
  sigaction(SIGBUS, nullptr, &earlier_action);
  struct sigaction action = earlier_action;
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO | (earlier_action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER));
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace vnpu::limiter
