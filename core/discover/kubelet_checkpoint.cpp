#include "core/discover/kubelet_checkpoint.hpp"

#include <protozero/pbf_reader.hpp>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

constexpr std::string_view checkpoint_name = "kubelet's device checkpoint";
constexpr const char* checkpoint_file = "/kubelet_internal_checkpoint";

Error damaged_checkpoint() {
  return {fmt::format("cannot read {}", checkpoint_name), "a device plugin's answer in it is damaged",
          "restart kubelet and create the pod again"};
}

std::string decode_base64(std::string_view text) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int held = 0;
  for (const char letter : text.substr(0, text.find('='))) {
    const std::size_t value = alphabet.find(letter);
    if (value == std::string_view::npos) throw damaged_checkpoint();
    bits = (bits << 6 | value) & 0xffff;
    held += 6;
    if (held >= 8) bytes.push_back(static_cast<char>(bits >> (held -= 8)));
  }
  return bytes;
}

// Fields 1 and 2 of a message: a map entry's key and value, or a mount's or device's container and host path.
std::pair<std::string, std::string> first_two_strings(protozero::pbf_reader message) {
  std::pair<std::string, std::string> fields;
  while (message.next()) {
    if (message.wire_type() != protozero::pbf_wire_type::length_delimited || message.tag() > 2) {
      message.skip();
    } else {
      // The tag first: reading the value may clear it.
      std::string& field = message.tag() == 1 ? fields.first : fields.second;
      field = message.get_string();
    }
  }
  return fields;
}

// ContainerAllocateResponse, from the device plugin API v1beta1.
void add_response(const std::string& bytes, PluginGrant& grant) {
  enum Field { envs = 1, mounts = 2, devices = 3, annotations = 4 };
  protozero::pbf_reader response(bytes);
  while (response.next()) {
    const auto tag = response.tag();
    if (response.wire_type() != protozero::pbf_wire_type::length_delimited || tag < envs ||
        tag > annotations) {
      response.skip();
      continue;
    }
    auto [first, second] = first_two_strings(response.get_message());
    if (tag == devices) {
      grant.host_devices.push_back(std::move(second));
    } else if (tag == mounts) {
      grant.mounts.push_back({.source = std::move(second), .destination = clean_path(first), .type = "bind"});
    } else {
      const auto [entry, is_new] = (tag == envs ? grant.env : grant.annotations).emplace(first, second);
      grant.names_devices_twice |= !is_new && first == devices_variable && entry->second != second;
    }
  }
}

void add_answer(const Json& entry, PluginGrant& grant) {
  try {
    add_response(decode_base64(text_member(entry, "AllocResp")), grant);
  } catch (const protozero::exception&) {
    throw damaged_checkpoint();
  }
}

// Up to Kubernetes 1.19 the ids are a list. Since then there is a list for each NUMA node.
void add_device_ids(const Json& ids, std::vector<std::string>& found) {
  for (const Json& item : ids) {
    if (item.is_string()) found.push_back(item.get<std::string>());
    if (item.is_array()) add_device_ids(item, found);
  }
}

}  // namespace

std::vector<CheckpointEntry> parse_kubelet_checkpoint(std::string_view checkpoint) {
  const Json file = parse_json(checkpoint, checkpoint_name);
  std::vector<CheckpointEntry> entries;
  for (const Json& item : member(member(file, "Data"), "PodDeviceEntries")) {
    CheckpointEntry entry{text_member(item, "PodUID"), text_member(item, "ContainerName"),
                          text_member(item, "ResourceName")};
    add_device_ids(member(item, "DeviceIDs"), entry.device_ids);
    add_answer(item, entry.answer);
    entries.push_back(std::move(entry));
  }
  return entries;
}

PluginGrant find_plugin_grant(std::string_view checkpoint, const std::string& pod_uid,
                              const std::string& container_name) {
  const Json file = parse_json(checkpoint, checkpoint_name);
  PluginGrant grant;
  for (const Json& entry : member(member(file, "Data"), "PodDeviceEntries")) {
    if (member(entry, "PodUID") == pod_uid && member(entry, "ContainerName") == container_name)
      add_answer(entry, grant);
  }
  return grant;
}

std::string device_plugin_directory(const std::string& kubelet_root) {
  const std::string own = kubelet_root + "/device-plugins";
  const bool is_used = stat_path(own + checkpoint_file) || stat_path(own + "/kubelet.sock");
  return is_used ? own : "/var/lib/kubelet/device-plugins";
}

std::optional<std::string> read_kubelet_checkpoint(const std::string& kubelet_root) {
  return read_file(device_plugin_directory(kubelet_root) + checkpoint_file, max_checkpoint_bytes);
}

PluginGrant read_plugin_grant(const std::string& kubelet_root, const Pod& pod) {
  const auto text = read_kubelet_checkpoint(kubelet_root);
  return text ? find_plugin_grant(*text, pod.uid, pod.container) : PluginGrant();
}

}  // namespace vnpu
