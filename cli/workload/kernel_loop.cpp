#include "cli/workload/kernel_loop.hpp"

#include "cli/workload/cann_call.hpp"
#include "cli/workload/protocol.hpp"

namespace vnpu::workload {

cann::Status KernelLoop::prepare() {
  (void)::dlopen(cann::operator_library_name, RTLD_LAZY | RTLD_GLOBAL);
  auto* create_tensor =
      reinterpret_cast<decltype(cann::aclCreateTensor)*>(::dlsym(RTLD_DEFAULT, "aclCreateTensor"));
  if (create_tensor == nullptr) return cann::not_supported;
  void* block = nullptr;
  cann::Status status = VNPU_CALL(aclrtMalloc, &block, block_bytes, cann::huge_first);
  if (status == cann::ok) status = VNPU_CALL(aclrtCreateStream, &stream_);
  if (status != cann::ok) return status;
  const std::int64_t elements = block_bytes / sizeof(float);
  const std::int64_t stride = 1;
  tensor_ =
      create_tensor(&elements, 1, cann::type_float, &stride, 0, cann::format_plain, &elements, 1, block);
  return tensor_ == nullptr ? cann::invalid_parameter : launch_and_wait(1);
}

cann::Status KernelLoop::launch_and_wait(std::uint64_t launches) {
  for (std::uint64_t index = 0; index < launches; ++index) {
    std::uint64_t size = 0;
    cann::Executor executor = nullptr;
    cann::Status status = VNPU_CALL(aclnnInplaceSinGetWorkspaceSize, tensor_, &size, &executor);
    if (status == cann::ok && size > workspace_size_) {
      status = VNPU_CALL(aclrtMalloc, &workspace_, size, cann::huge_first);
      workspace_size_ = size;
    }
    if (status == cann::ok) status = VNPU_CALL(aclnnInplaceSin, workspace_, size, executor, stream_);
    if (status != cann::ok) return status;
  }
  return VNPU_CALL(aclrtSynchronizeStream, stream_);
}

KernelLoop::Result KernelLoop::run_for(std::chrono::milliseconds time) {
  using std::chrono::steady_clock;
  constexpr std::uint64_t launches_between_waits = 32;
  Result result{.status = tensor_ == nullptr ? prepare() : cann::ok};
  const auto start = steady_clock::now();
  for (; result.status == cann::ok && steady_clock::now() - start < time;
       result.launches += launches_between_waits)
    result.status = launch_and_wait(launches_between_waits);
  result.microseconds = (steady_clock::now() - start) / std::chrono::microseconds(1);
  return result;
}

}  // namespace vnpu::workload
