#include "hook/confinement.hpp"

#include <linux/securebits.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/install.hpp"
#include "core/base/new_syscalls.hpp"
#include "core/base/process.hpp"

namespace vnpu::hook {
namespace {

// Where /proc is mounted with hidepid, a living holder would otherwise look gone.
constexpr std::array lease_capabilities{CAP_SYS_PTRACE};

constexpr std::array live_capabilities{
    CAP_SYS_PTRACE,    // Also for the container's namespace.
    CAP_SYS_ADMIN,     // setns, mount, the device filter.
    CAP_SYS_CHROOT,    // setns.
    CAP_NET_ADMIN,     // Listing a cgroup's programs.
    CAP_MKNOD,         // The nodes.
    CAP_DAC_OVERRIDE,  // Mount points in folders that are not root's, or not writable.
};

// A user namespace's file systems take files only from ids that it maps.
constexpr std::array id_capabilities{CAP_SETUID, CAP_SETGID};

// Each rule adds to the start of every NPU container, so these are only the calls that are made, by some
// glibc from 2.17 on.
constexpr std::array lease_calls{
    // Files.
    SYS_read, SYS_write, SYS_close, SYS_openat, SYS_fstat, SYS_newfstatat, SYS_lseek, SYS_getdents64,
    SYS_fcntl, SYS_flock, SYS_fsync, SYS_fchmod, SYS_fchown, SYS_unlinkat,
#ifdef __x86_64__
    SYS_open, SYS_stat, SYS_lstat, SYS_getdents, SYS_readlink, SYS_access, SYS_mkdir, SYS_rmdir, SYS_unlink,
    SYS_rename, SYS_symlink, SYS_chmod, SYS_time,
#else
    SYS_readlinkat, SYS_faccessat, SYS_mkdirat, SYS_renameat, SYS_symlinkat, SYS_fchmodat,
#endif
    // Memory, time and ourselves.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_futex, SYS_clock_gettime, SYS_gettimeofday, SYS_clock_nanosleep,
    SYS_nanosleep, SYS_restart_syscall, SYS_getpid, SYS_gettid, SYS_geteuid, SYS_getegid, getrandom_call,
    SYS_exit_group};

constexpr std::array driver_calls{
#ifdef __x86_64__
    SYS_poll,
#endif
    SYS_ppoll, SYS_sendto, SYS_wait4};

constexpr std::array blank_ledger_calls{
#ifdef __x86_64__
    SYS_readlinkat,
#endif
    SYS_fstatfs,    SYS_ftruncate, SYS_setfsuid, SYS_setfsgid, openat2_call};

constexpr std::array live_calls{
#ifdef __x86_64__
    SYS_readlinkat, SYS_mkdirat,   SYS_symlinkat,  SYS_mknod,
#endif
    SYS_lgetxattr,  SYS_lsetxattr, SYS_mknodat,    SYS_statfs,      SYS_umask,    SYS_setns,
    SYS_mount,      SYS_setfsuid,  SYS_setfsgid,   SYS_capget,      SYS_capset,   openat2_call,
    bpf_call,       SYS_ftruncate, open_tree_call, move_mount_call, SYS_utimensat};

Error cannot_confine(std::string_view step, int code) {
  return {"cannot confine the hook", fmt::format("{} failed: {}", step, std::strerror(code)),
          "use a kernel with seccomp filters, and let the engine's processes load them"};
}

// Keeps those of the wanted capabilities that we have: a rootless engine's hook may have none.
void keep_capabilities(std::span<const int> wanted) {
  using Capabilities = std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)>;
  const Capabilities held(::cap_get_proc(), ::cap_free);
  const Capabilities kept(::cap_init(), ::cap_free);
  if (!held || !kept) throw cannot_confine("reading its capabilities", errno);
  for (const cap_value_t capability : wanted) {
    cap_flag_value_t value = CAP_CLEAR;
    ::cap_get_flag(held.get(), capability, CAP_PERMITTED, &value);
    for (const cap_flag_t set : {CAP_PERMITTED, CAP_EFFECTIVE})
      ::cap_set_flag(kept.get(), set, 1, &capability, value);
  }
  if (::cap_set_proc(kept.get()) != 0) throw cannot_confine("dropping capabilities", errno);
}

// Both steps need a capability that root itself may lack, and most containers need neither.
void prepare_for_live_container() {
  // Otherwise setfsuid would switch CAP_DAC_OVERRIDE off.
  (void)::prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0);
  // Before Linux 5.11, the device filters of all containers count against this limit.
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  (void)::setrlimit(RLIMIT_MEMLOCK, &unlimited);
}

// Any other call fails as if the kernel lacked it, which makes a newer glibc fall back to an older one.
class SyscallFilter {
 public:
  SyscallFilter() : filter_(::seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), ::seccomp_release) {
    if (!filter_) throw cannot_confine("making a syscall filter", EINVAL);
  }

  void allow(std::span<const int> calls) {
    for (const int call : calls)
      check(::seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, call, 0, nullptr));
  }

  // The upper half of the register is undefined for an int.
  void allow_with_first_argument(int call, int value) {
    const scmp_arg_cmp first{0, SCMP_CMP_MASKED_EQ, 0xffffffff, static_cast<std::uint32_t>(value)};
    check(::seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, call, 1, &first));
  }

  // Also sets no_new_privs.
  void load() { check(::seccomp_load(filter_.get())); }

 private:
  static void check(int result) {
    if (result != 0) throw cannot_confine("loading its syscall filter", -result);
  }

  std::unique_ptr<void, void (*)(scmp_filter_ctx)> filter_;
};

}  // namespace

void forget_caller() {
  if (::clearenv() != 0 || ::setenv("PATH", std::string(standard_path).c_str(), 1) != 0 || ::chdir("/") != 0)
    throw os_error("reset", "the hook's environment");
  ::umask(022);
  (void)std::signal(SIGCHLD, SIG_DFL);
  (void)std::signal(SIGPIPE, SIG_IGN);
  close_descriptors_from(STDERR_FILENO + 1);
}

void confine(const Needs& needs) {
  std::vector<int> capabilities;
  const auto keep = [&](std::span<const int> more) {
    std::ranges::copy(more, std::back_inserter(capabilities));
  };
  keep(lease_capabilities);
  SyscallFilter filter;
  filter.allow(lease_calls);
  if (!needs.driver_children.empty()) filter.allow(driver_calls);
  for (const pid_t child : needs.driver_children) filter.allow_with_first_argument(SYS_kill, -child);
  if (needs.blank_ledgers || needs.live_container) {
    keep(id_capabilities);
    filter.allow(blank_ledger_calls);
  }
  if (needs.live_container) {
    prepare_for_live_container();
    keep(live_capabilities);
    filter.allow(live_calls);
  }
  keep_capabilities(capabilities);
  filter.load();
}

void drop_id_capabilities() { keep_capabilities(live_capabilities); }

}  // namespace vnpu::hook
