#include "core/discover/kubelet_checkpoint.hpp"

#include <protozero/pbf_reader.hpp>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"

namespace vnpu {
namespace {

constexpr std::string_view checkpoint_name = "kubelet's device checkpoint";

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
      (tag == envs ? grant.env : grant.annotations).emplace(std::move(first), std::move(second));
    }
  }
}

}  // namespace

PluginGrant find_plugin_grant(std::string_view checkpoint, const std::string& pod_uid,
                              const std::string& container_name) {
  const Json file = parse_json(checkpoint, checkpoint_name);
  PluginGrant grant;
  for (const Json& entry : member(member(file, "Data"), "PodDeviceEntries")) {
    if (member(entry, "PodUID") != pod_uid || member(entry, "ContainerName") != container_name) continue;
    try {
      add_response(decode_base64(text_member(entry, "AllocResp")), grant);
    } catch (const protozero::exception&) {
      throw damaged_checkpoint();
    }
  }
  return grant;
}

PluginGrant read_plugin_grant(const std::string& kubelet_root, const Pod& pod) {
  // kubelet may keep this directory at its default place even when its root is elsewhere.
  constexpr const char* checkpoint = "/device-plugins/kubelet_internal_checkpoint";
  auto text = read_file(kubelet_root + checkpoint, max_checkpoint_bytes);
  if (!text) text = read_file(std::string("/var/lib/kubelet") + checkpoint, max_checkpoint_bytes);
  return text ? find_plugin_grant(*text, pod.uid, pod.container) : PluginGrant();
}

}  // namespace vnpu
