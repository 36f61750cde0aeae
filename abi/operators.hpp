#pragma once

#include <cstdint>

#include "abi/cann.hpp"

// This is one ready-made operator of CANN's libopapi.so, which lets a program run kernels without a compiler.
namespace vnpu::cann {

inline constexpr const char* operator_library_name = "libopapi.so";
inline constexpr std::int32_t type_float = 0;
inline constexpr std::int32_t format_plain = 2;

using Tensor = void*;
using Executor = void*;

#pragma GCC visibility push(default)
extern "C" {
Tensor aclCreateTensor(const std::int64_t* shape, std::uint64_t rank, std::int32_t type,
                       const std::int64_t* strides, std::int64_t offset, std::int32_t format,
                       const std::int64_t* storage_shape, std::uint64_t storage_rank, void* data);
Status aclDestroyTensor(Tensor tensor);
// An executor serves for one launch.
Status aclnnInplaceSinGetWorkspaceSize(Tensor tensor, std::uint64_t* workspace_size, Executor* executor);
Status aclnnInplaceSin(void* workspace, std::uint64_t workspace_size, Executor executor, Stream stream);
}
#pragma GCC visibility pop

}  // namespace vnpu::cann
