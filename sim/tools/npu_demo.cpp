#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <functional>
#include <optional>

#include "sim/tools/demo_steps.hpp"

namespace vnpu::demo {
namespace {

constexpr const char* demo_usage = R"(Usage: npu-demo STEP...
Uses an NPU through AscendCL. It takes the steps in order, prints a line for each, and exits 1 at the first refusal.

  count            how many devices this process sees
  device N         use this device from now on (default 0)
  info             the device's total and free memory
  via ROUTE        allocate this way from now on: aligned (default), padded, cached, config, giant, managed,
                   dvpp, physical, pool or host
  alloc SIZE       allocate, for example 6Gi
  fill             allocate until not even 2 MiB more is granted
  free             free everything
  reset            reset the device without freeing first
  hold [SECONDS]   keep the memory that long, or until SIGTERM or SIGINT
  compute [kernel=50us] [for=1s | launches=N] [graph=KERNELS] [batch=LAUNCHES] [entry=aclrtLaunchKernel]
  decode [kernel=100us] [kernels=200] [steps=16] [layers=4]
                   replay a graph and then update it from a second thread, as vLLM does; print each step's time
  ranks [kernel=100us] [kernels=200] [steps=16] [layers=4] [skew=1ms] [mode=graph|eager]
                   one job on devices 0 and 1, with a collective in each layer; print each step's time
  latency [kernel=100us] [kernels=50] [requests=200] [pause=10ms] [mode=eager|graph]
                   serve one request at a time; print P50 and P99
)";

class Session {
 public:
  void use_route(const Route& route) {
    route_ = &route;
    std::printf("via %s: ok\n", route.name);
  }

  static void count() {
    std::uint32_t devices = 0;
    require(cann::aclrtGetDeviceCount(&devices), "count");
    std::printf("count: %u\n", devices);
  }

  void use_device(std::int32_t device) {
    set_device(device);
    std::printf("device %d: ok\n", device);
  }

  void info() {
    std::size_t free = 0;
    std::size_t total = 0;
    need_device();
    require(cann::aclrtGetMemInfo(cann::memory_hbm, &free, &total), "info");
    std::printf("info: total %zu MiB, free %zu MiB\n", total >> 20, free >> 20);
  }

  void allocate(std::uint64_t size) {
    const std::string step = "alloc " + size_text(size);
    require(take(size), step);
    std::printf("%s: ok\n", step.c_str());
  }

  void fill() {
    // Host memory is only reserved, so it would not run out.
    if (std::string_view(route_->name) == "host") refuse_word("fill", "a route to device memory before it");
    std::uint64_t granted = 0;
    for (std::uint64_t size = std::uint64_t{1} << 34; size >= std::uint64_t{2} << 20; size /= 2) {
      cann::Status status = cann::ok;
      while ((status = take(size)) == cann::ok) granted += size;
      if (status != cann::out_of_memory) require(status, "fill");
    }
    std::printf("fill: %lu MiB, then refused with %d\n", granted >> 20, cann::out_of_memory);
  }

  void free_all() {
    for (const Held& held : blocks_) require(held.route->give_back(held.block), "free");
    blocks_.clear();
    std::printf("free: ok\n");
  }

  void reset() {
    need_device();
    require(cann::aclrtResetDeviceForce(device_), "reset");
    // Physical pages and pools outlive a reset.
    std::erase_if(blocks_, [&](const Held& held) {
      const std::string_view route = held.route->name;
      return held.device == device_ && route != "physical" && route != "pool" && route != "host";
    });
    device_is_set_ = false;
    std::printf("reset: ok\n");
  }

  void hold(std::optional<std::int64_t> nanoseconds) {
    // Blocked and waited for, because a container's init ignores the signals that it has no handler for.
    sigset_t endings;
    ::sigemptyset(&endings);
    ::sigaddset(&endings, SIGTERM);
    ::sigaddset(&endings, SIGINT);
    ::sigprocmask(SIG_BLOCK, &endings, nullptr);
    need_device();
    std::printf("hold: waiting\n");
    const timespec span{nanoseconds.value_or(0) / 1'000'000'000, nanoseconds.value_or(0) % 1'000'000'000};
    while (::sigtimedwait(&endings, nullptr, nanoseconds ? &span : nullptr) < 0 && errno == EINTR) {
    }
    ::sigprocmask(SIG_UNBLOCK, &endings, nullptr);
  }

  void need_device() {
    if (!device_is_set_) set_device(device_);
  }

 private:
  struct Held {
    void* block;
    const Route* route;
    std::int32_t device;
  };

  void set_device(std::int32_t device) {
    require(cann::aclrtSetDevice(device), "device " + std::to_string(device));
    device_ = device;
    device_is_set_ = true;
  }

  cann::Status take(std::uint64_t size) {
    need_device();
    void* block = nullptr;
    const cann::Status status = route_->take(&block, size, device_);
    if (status == cann::ok) blocks_.push_back({block, route_, device_});
    return status;
  }

  const Route* route_ = &parse_route("aligned");
  std::int32_t device_ = 0;
  bool device_is_set_ = false;
  std::vector<Held> blocks_;
};

using Step = std::function<void(Session&)>;

std::optional<std::int64_t> optional_time(Words& words) {
  if (words.empty() || words.front().find_first_of("0123456789.") != 0) return std::nullopt;
  return parse_nanoseconds(take_word(words));
}

template <typename Options>
Step on_device(void (*run)(const Options&), const Options& options) {
  return [=](Session& session) {
    session.need_device();
    run(options);
  };
}

Step parse_step(Words& words) {
  const std::string name = take_word(words);
  if (name == "count") return [](Session&) { Session::count(); };
  if (name == "info") return &Session::info;
  if (name == "fill") return &Session::fill;
  if (name == "free") return &Session::free_all;
  if (name == "reset") return &Session::reset;
  if (name == "device") {
    return [id = parse_count(take_word(words), 0)](Session& session) {
      session.use_device(static_cast<std::int32_t>(id));
    };
  }
  if (name == "via")
    return [route = &parse_route(take_word(words))](Session& session) { session.use_route(*route); };
  if (name == "alloc")
    return [size = parse_size(take_word(words))](Session& session) { session.allocate(size); };
  if (name == "hold") return [time = optional_time(words)](Session& session) { session.hold(time); };
  if (name == "compute") return on_device(run_workload, parse_workload(words));
  if (name == "decode") return on_device(run_decode_loop, parse_model(name, words));
  if (name == "ranks") return on_device(run_two_ranks, parse_model(name, words));
  if (name == "latency") return on_device(serve_requests, parse_model(name, words));
  refuse_word(name, "a step");
}

int run_demo(Words words) {
  if (words.empty() || words.front() == "--help" || words.front() == "-h") {
    std::fputs(demo_usage, stdout);
    return 0;
  }
  std::vector<Step> steps;
  while (!words.empty()) steps.push_back(parse_step(words));
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  require(cann::aclInit(nullptr), "init");
  Session session;
  for (const Step& step : steps) step(session);
  return cann::aclFinalize();
}

}  // namespace
}  // namespace vnpu::demo

int main(int argc, char** argv) { return vnpu::demo::run_demo({argv + 1, argv + argc}); }
