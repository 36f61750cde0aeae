// libopapi.so: one operator, whose kernel takes a time in proportion to its tensor. A tensor and its executor
// are both that kernel.
#include "abi/operators.hpp"

#include "sim/cann/kernel.hpp"

namespace vnpu::cann {
extern "C" {

Tensor aclCreateTensor(const std::int64_t* shape, std::uint64_t rank, std::int32_t /*type*/,
                       const std::int64_t* /*strides*/, std::int64_t /*offset*/, std::int32_t /*format*/,
                       const std::int64_t* /*storage_shape*/, std::uint64_t /*storage_rank*/, void* data) {
  constexpr std::int64_t elements_per_nanosecond = 128;
  if (shape == nullptr || data == nullptr) return nullptr;
  std::int64_t elements = 1;
  for (std::uint64_t axis = 0; axis < rank; ++axis) elements *= shape[axis];
  return new sim::Kernel{elements / elements_per_nanosecond};
}

Status aclDestroyTensor(Tensor tensor) {
  delete static_cast<sim::Kernel*>(tensor);
  return ok;
}

Status aclnnInplaceSinGetWorkspaceSize(Tensor tensor, std::uint64_t* workspace_size, Executor* executor) {
  if (tensor == nullptr || workspace_size == nullptr || executor == nullptr) return acl_invalid_parameter;
  *workspace_size = 0;
  *executor = tensor;
  return ok;
}

Status aclnnInplaceSin(void* /*workspace*/, std::uint64_t /*workspace_size*/, Executor executor,
                       Stream stream) {
  if (executor == nullptr) return acl_invalid_parameter;
  return aclrtLaunchKernelWithHostArgs(nullptr, 1, stream, nullptr, executor, sizeof(sim::Kernel), nullptr,
                                       0);
}

}  // extern "C"
}  // namespace vnpu::cann
