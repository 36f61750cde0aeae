#include "device-plugin/plugin.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "device-plugin/kubelet/calls.hpp"
#include "device-plugin/kubelet/directory_watch.hpp"
#include "device-plugin/messages.hpp"

namespace vnpu::plugin {
namespace {

constexpr std::chrono::milliseconds refresh_interval(500);
// kubelet makes its socket a moment before it answers there.
constexpr std::chrono::milliseconds registration_retry(20);
constexpr std::chrono::seconds repeat_interval(10);

}  // namespace

void Plugin::send_offers(Offers offers) {
  std::erase_if(endpoints_, [&](const auto& endpoint) { return !offers.contains(endpoint.first); });
  for (auto& [resource, devices] : offers)
    endpoints_.try_emplace(resource, resource, node_).first->second.offer(std::move(devices));
}

bool Plugin::register_endpoints(const std::string& directory, Notes& notes) {
  if (!stat_path(directory + "/kubelet.sock")) {
    notes.insert(fmt::format("waiting for kubelet to make {}/kubelet.sock", directory));
    return false;
  }
  bool all_registered = true;
  for (auto& [resource, endpoint] : endpoints_) {
    try {
      if (endpoint.stay_registered(directory)) say(fmt::format("registered {} with kubelet", resource));
    } catch (const Error& error) {
      notes.insert(error.what());
      all_registered = false;
    }
  }
  return all_registered;
}

// Nothing tells a plugin that a pod has ended. kubelet takes the pod's devices back when it is asked for the
// holdings, and writes that to its checkpoint when it next gets a list of devices. So the plugin asks, and
// sends a list again.
void Plugin::find_ended_pods(Notes& notes) {
  try {
    std::set<std::string> unlisted =
        node_.compare_with(list_holdings(node_.kubelet_root() + "/pod-resources/kubelet.sock"));
    const auto now = std::chrono::steady_clock::now();
    const bool has_new_one = !std::ranges::includes(unlisted_pods_, unlisted);
    if (has_new_one || (!unlisted.empty() && now >= next_repeat_)) {
      endpoints_.begin()->second.repeat_offer();
      next_repeat_ = now + repeat_interval;
    }
    unlisted_pods_ = std::move(unlisted);
  } catch (const Error& error) {
    notes.insert(error.what());
  }
}

void Plugin::run() {
  DirectoryWatch watch;
  LastingNotes lasting_notes;
  bool changed = false;
  while (true) {
    auto [offers, notes] = node_.offers();
    send_offers(std::move(offers));
    const std::string directory = device_plugin_directory(node_.kubelet_root());
    const bool registered = register_endpoints(directory, notes);
    if (registered && !endpoints_.empty()) find_ended_pods(notes);
    if (endpoints_.empty()) notes.insert("this Kubernetes node has no chip to offer");
    lasting_notes.replace_with(std::move(notes));
    changed =
        watch.wait_for_change(directory, changed && !registered ? registration_retry : refresh_interval);
  }
}

}  // namespace vnpu::plugin
