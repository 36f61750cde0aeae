#pragma once

// These are the files that the host puts into a limited container, at the paths where the libraries look for
// them. Each container has its own copy of the libraries, so an upgrade never pairs an old library with a new
// limits file.
namespace vnpu::container_layout {

inline constexpr const char* folder = "/.vnpu";
inline constexpr const char* memory_library = "/.vnpu/libvnpu.so";
inline constexpr const char* compute_library = "/.vnpu/libvnpu-compute.so";

// The limits file is text, with one "device" line for each chip or slice, by ascending id:
//
//     vnpu-limits 1
//     device <physical or slice id> <memory limit in bytes, or 0> <compute cap in percent, or 0>
//
// Processes hold read locks on it, so it must be readable by all and belong to one container.
inline constexpr const char* limits_file = "/.vnpu/limits";
inline constexpr const char* limits_header = "vnpu-limits 1";

// The limits file keeps the limits that the container started with. This page holds those that are in force
// (abi/live_limits_format.hpp).
inline constexpr const char* live_limits_file = "/.vnpu/live-limits";

// This directory is a tmpfs of its own, with mode 0777.
inline constexpr const char* ledger_folder = "/.vnpu/ledger";
inline constexpr unsigned ledger_folder_kib = 4096;

// The first process that uses an NPU initialises these files. The host may read the memory ledger
// (core/usage/ledger_reader.hpp).
inline constexpr const char* ledger_file = "/.vnpu/ledger/memory";
inline constexpr const char* schedule_file = "/.vnpu/ledger/compute";

// For each device whose time the container shares, this holds two entries (abi/sharing_format.hpp). DEVICE is
// the chip's directory, which is read-only. DEVICE.own is the container's own page in it, which is writable.
inline constexpr const char* sharing_folder = "/.vnpu/sharing";
inline constexpr const char* own_page_suffix = ".own";

// The hook creates both ledger files as holes of this size, because a process with a small limit on file
// sizes could not. A shared format may not be larger.
inline constexpr long blank_file_bytes = 1 << 20;

}  // namespace vnpu::container_layout
