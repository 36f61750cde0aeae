#pragma once

// Calls that the oldest supported system's headers lack.
namespace vnpu {

inline constexpr int open_tree_call = 428;
inline constexpr int move_mount_call = 429;
inline constexpr int openat2_call = 437;

#ifdef __x86_64__
inline constexpr int getrandom_call = 318;
inline constexpr int bpf_call = 321;
#else
inline constexpr int getrandom_call = 278;
inline constexpr int bpf_call = 280;
#endif

}  // namespace vnpu
