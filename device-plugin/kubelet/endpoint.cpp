#include "device-plugin/kubelet/endpoint.hpp"

#include <device_plugin.grpc.pb.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "device-plugin/kubelet/calls.hpp"

namespace vnpu::plugin {
namespace {

// After a registration, kubelet has this long to ask for the list of devices.
constexpr std::chrono::seconds watch_start_limit(5);
// gRPC does not wake a waiting handler when its client goes, so the handler looks this often.
constexpr std::chrono::milliseconds cancellation_check_interval(500);

v1beta1::DeviceList as_device_list(const std::vector<Device>& devices) {
  v1beta1::DeviceList list;
  for (const Device& device : devices) {
    auto& entry = *list.add_devices();
    entry.set_id(device.id);
    entry.set_health(device.healthy ? "Healthy" : "Unhealthy");
    if (device.numa_node >= 0) entry.mutable_topology()->add_nodes()->set_id(device.numa_node);
  }
  return list;
}

template <class Strings>
DeviceIds as_device_ids(const Strings& ids) {
  return {ids.begin(), ids.end()};
}

// kubelet shows the message in the status of the pod that it fails.
template <class Work>
grpc::Status status_of_work(const Work& work) {
  try {
    work();
    return grpc::Status::OK;
  } catch (const std::exception& error) {
    return {grpc::StatusCode::FAILED_PRECONDITION, error_line(error)};
  }
}

}  // namespace

class Endpoint::Server final : public v1beta1::DevicePlugin::Service {
 public:
  Server(const Endpoint& endpoint, const std::string& socket)
      : resource_(endpoint.resource_),
        allocator_(endpoint.allocator_),
        list_(as_device_list(endpoint.devices_)) {
    grpc::ServerBuilder builder;
    builder.AddListeningPort("unix:" + socket, grpc::InsecureServerCredentials());
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_) {
      throw Error("cannot offer " + resource_, fmt::format("the socket {} cannot be made", socket),
                  "run the plugin as root, and check that directory");
    }
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  }

  void send(const std::vector<Device>& devices) {
    const std::lock_guard lock(mutex_);
    list_ = as_device_list(devices);
    ++edition_;
    changed_.notify_all();
  }

  [[nodiscard]] bool is_watched() const { return watchers_ > 0; }

 private:
  grpc::Status GetDevicePluginOptions(grpc::ServerContext* /*context*/, const v1beta1::Nothing* /*request*/,
                                      v1beta1::Options* options) override {
    options->set_has_preferences(true);
    return grpc::Status::OK;
  }

  grpc::Status ListAndWatch(grpc::ServerContext* context, const v1beta1::Nothing* /*request*/,
                            grpc::ServerWriter<v1beta1::DeviceList>* stream) override {
    ++watchers_;
    std::uint64_t sent = 0;
    while (!context->IsCancelled()) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, cancellation_check_interval, [&] { return closing_ || edition_ != sent; }))
        continue;
      if (closing_) break;
      const v1beta1::DeviceList list = list_;
      sent = edition_;
      lock.unlock();
      if (!stream->Write(list)) break;
    }
    --watchers_;
    return grpc::Status::OK;
  }

  grpc::Status GetPreferredAllocation(grpc::ServerContext* /*context*/,
                                      const v1beta1::PreferenceRequest* request,
                                      v1beta1::PreferenceResponse* response) override {
    return status_of_work([&] {
      for (const auto& container : request->containers()) {
        const DeviceIds ids = allocator_.prefer(
            resource_, {as_device_ids(container.available()), as_device_ids(container.required()),
                        static_cast<std::size_t>(std::max(container.count(), 0))});
        response->add_containers()->mutable_ids()->Add(ids.begin(), ids.end());
      }
    });
  }

  grpc::Status Allocate(grpc::ServerContext* /*context*/, const v1beta1::AllocateRequest* request,
                        v1beta1::AllocateResponse* response) override {
    return status_of_work([&] {
      for (const auto& container : request->containers()) {
        const StringMap variables = allocator_.allocate(resource_, as_device_ids(container.ids()));
        response->add_containers()->mutable_environment()->insert(variables.begin(), variables.end());
      }
    });
  }

  std::string resource_;
  Allocator& allocator_;
  std::atomic<int> watchers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  v1beta1::DeviceList list_;
  std::uint64_t edition_ = 1;
  bool closing_ = false;
  std::unique_ptr<grpc::Server> server_;
};

Endpoint::Endpoint(std::string resource, Allocator& allocator)
    : resource_(std::move(resource)), allocator_(allocator) {}

Endpoint::~Endpoint() = default;

void Endpoint::offer(std::vector<Device> devices) {
  if (devices == devices_) return;
  devices_ = std::move(devices);
  repeat_offer();
}

void Endpoint::repeat_offer() {
  if (server_) server_->send(devices_);
}

bool Endpoint::stay_registered(const std::string& directory) {
  const std::string socket_name = fmt::format("vnpu-{}.sock", base_name(resource_));
  const std::string socket = fmt::format("{}/{}", directory, socket_name);
  if (!server_ || !stat_path(socket)) {
    server_.reset();  // The old server goes first, because it deletes its path.
    server_ = std::make_unique<Server>(*this, socket);
    watch_expected_by_ = {};
  }
  if (server_->is_watched() || std::chrono::steady_clock::now() < watch_expected_by_) return false;
  register_with_kubelet(directory + "/kubelet.sock", resource_, socket_name);
  watch_expected_by_ = std::chrono::steady_clock::now() + watch_start_limit;
  return true;
}

}  // namespace vnpu::plugin
