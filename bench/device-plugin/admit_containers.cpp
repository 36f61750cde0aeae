// Admits one container again and again, with the calls that kubelet makes, and prints how long Allocate took.
//
//     admit-containers SOCKET ROUNDS ID...
#include <device_plugin.grpc.pb.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const auto plugin = v1beta1::DevicePlugin::NewStub(
      grpc::CreateChannel(std::string("unix:") + argv[1], grpc::InsecureChannelCredentials()));
  v1beta1::PreferenceRequest preference;
  preference.add_containers()->mutable_available()->Add(argv + 3, argv + argc);
  preference.mutable_containers(0)->set_count(argc - 3);
  v1beta1::AllocateRequest allocation;
  allocation.add_containers()->mutable_ids()->Add(argv + 3, argv + argc);

  std::vector<double> milliseconds(std::max(std::stoi(argv[2]), 1));
  for (double& taken : milliseconds) {
    grpc::ClientContext first_call;
    grpc::ClientContext second_call;
    v1beta1::PreferenceResponse preferred;
    v1beta1::AllocateResponse allocated;
    grpc::Status status = plugin->GetPreferredAllocation(&first_call, preference, &preferred);
    const auto start = std::chrono::steady_clock::now();
    if (status.ok()) status = plugin->Allocate(&second_call, allocation, &allocated);
    taken = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    if (!status.ok()) {
      std::fprintf(stderr, "admit-containers: %s\n", status.error_message().c_str());
      return 1;
    }
  }
  std::ranges::sort(milliseconds);
  std::printf("{\"median\": %f, \"slowest\": %f}\n", milliseconds[milliseconds.size() / 2],
              milliseconds.back());
}
