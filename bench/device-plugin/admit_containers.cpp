// Admits one container again and again, with the calls that kubelet makes, and prints the times in ms.
//
//     admit-containers SOCKET ROUNDS ID...
#include <device_plugin.grpc.pb.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const auto plugin = v1beta1::DevicePlugin::NewStub(
      grpc::CreateChannel(std::string("unix:") + argv[1], grpc::InsecureChannelCredentials()));
  v1beta1::PreferenceRequest preference;
  preference.add_containers()->mutable_available()->Add(argv + 3, argv + argc);
  preference.mutable_containers(0)->set_count(argc - 3);
  v1beta1::AllocateRequest allocation;
  allocation.add_containers()->mutable_ids()->Add(argv + 3, argv + argc);

  const int rounds = std::max(std::stoi(argv[2]), 1);
  std::vector<double> allocations(rounds);
  std::vector<double> admissions(rounds);
  for (int round = 0; round < rounds; ++round) {
    grpc::ClientContext first_call;
    grpc::ClientContext second_call;
    v1beta1::PreferenceResponse preferred;
    v1beta1::AllocateResponse allocated;
    const auto admission_start = Clock::now();
    grpc::Status status = plugin->GetPreferredAllocation(&first_call, preference, &preferred);
    const auto allocation_start = Clock::now();
    if (status.ok()) status = plugin->Allocate(&second_call, allocation, &allocated);
    allocations[round] = milliseconds_since(allocation_start);
    admissions[round] = milliseconds_since(admission_start);
    if (!status.ok()) {
      std::fprintf(stderr, "admit-containers: %s\n", status.error_message().c_str());
      return 1;
    }
  }
  std::ranges::sort(allocations);
  std::ranges::sort(admissions);
  std::printf("{\"median\": %f, \"slowest\": %f, \"both_calls\": %f}\n", allocations[rounds / 2],
              allocations.back(), admissions[rounds / 2]);
}
