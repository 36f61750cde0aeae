#include "device-plugin/kubelet/calls.hpp"

#include <device_plugin.grpc.pb.h>
#include <grpcpp/create_channel.h>
#include <pod_resources.grpc.pb.h>

#include "core/base/error.hpp"

namespace vnpu::plugin {
namespace {

constexpr std::chrono::seconds kubelet_call_limit(5);

// Each call has a new connection, because one that has failed waits longer and longer before it tries again.
std::shared_ptr<grpc::Channel> connect_to(const std::string& socket) {
  grpc::ChannelArguments arguments;
  // Go's gRPC server refuses the socket's path, which is the default authority.
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("unix:" + socket, grpc::InsecureChannelCredentials(), arguments);
}

void check_kubelet_answer(const grpc::Status& status, std::string_view what, const std::string& socket) {
  if (status.ok()) return;
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    throw Error(what, fmt::format("nothing answers at {}", socket),
                R"(start kubelet, or set "kubelet_root" to its --root-dir)");
  }
  throw Error(what, status.error_message(), "see kubelet's log");
}

}  // namespace

void register_with_kubelet(const std::string& kubelet_socket, const std::string& resource,
                           const std::string& socket_name) {
  v1beta1::Introduction request;
  request.set_api_version("v1beta1");
  request.set_socket_name(socket_name);
  request.set_resource(resource);
  request.mutable_options()->set_has_preferences(true);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kubelet_call_limit);
  v1beta1::Nothing response;
  check_kubelet_answer(
      v1beta1::Registration::NewStub(connect_to(kubelet_socket))->Register(&context, request, &response),
      "cannot register " + resource, kubelet_socket);
}

std::vector<Holding> list_holdings(const std::string& pod_resources_socket) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kubelet_call_limit);
  v1::PodList response;
  check_kubelet_answer(
      v1::PodResourcesLister::NewStub(connect_to(pod_resources_socket))->List(&context, {}, &response),
      "cannot learn which pods have ended", pod_resources_socket);
  std::vector<Holding> holdings;
  for (const auto& pod : response.pods()) {
    for (const auto& container : pod.containers()) {
      // kubelet splits a container's devices of one resource over several entries.
      std::map<std::string, DeviceIds> by_resource;
      for (const auto& devices : container.devices())
        by_resource[devices.resource()].insert(devices.ids().begin(), devices.ids().end());
      for (auto& [resource, ids] : by_resource)
        holdings.push_back(
            {pod.namespace_name() + "/" + pod.name(), container.name(), resource, std::move(ids)});
    }
  }
  return holdings;
}

}  // namespace vnpu::plugin
