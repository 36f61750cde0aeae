#include "cli/configure/engines/containerd_queries.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "cli/configure/engines/containerd_files.hpp"
#include "cli/configure/host/run_program.hpp"
#include "core/runtime/find_program.hpp"

namespace vnpu::configure {
namespace {

std::optional<Layer> dump_of(const Service& service, const std::string& file) {
  const std::string program = find_program(service.program);
  if (program.empty()) return std::nullopt;
  // containerd 1.6 looks for a relative pattern of `imports` in its working directory.
  const ProgramResult result = run_program({"sh", "-c", R"(cd "$0" || cd /; exec "$@")", service.directory,
                                            program, "--config", file, "config", "dump"});
  if (result.status < 0 || (result.status == 0 && result.output.empty())) return std::nullopt;
  Layer dump{.path = file};
  if (result.status == 0) {
    dump.document = parse_document(Format::toml, {"the output of 'containerd config dump'", result.output});
  } else {
    dump.problem = Error(fmt::format("containerd cannot load {}", file), result.last_error_line,
                         "correct the file until 'containerd config dump' accepts it");
  }
  dump.dialect = containerd_dialect(lookup(dump.document, {"plugins", cri_runtime_plugin}).is_null() ? 2 : 3);
  return dump;
}

std::string cri_socket(const Installation& containerd) {
  std::string socket = "/run/containerd/containerd.sock";
  for (const Layer& file : containerd.layers) {
    for (const KeyPath& table : {KeyPath{"grpc"}, KeyPath{"plugins", "io.containerd.server.v1.grpc"}}) {
      if (std::string named = lookup_text(file.document, below(table, {"address"})); !named.empty())
        socket = std::move(named);
    }
  }
  return containerd.service.path({"address", "a"}).value_or(socket);
}

// A StatusResponse has a map in field 2, whose entry "config" is JSON.
Json config_in_status(std::string_view message) {
  try {
    for (protozero::pbf_reader status(message.data(), message.size());
         status.next(2, protozero::pbf_wire_type::length_delimited);) {
      protozero::pbf_reader entry = status.get_message();
      if (entry.next(1) && entry.get_string() == "config" && entry.next(2))
        return Json::parse(entry.get_string(), nullptr, false);
    }
  } catch (const protozero::exception&) {
    return nullptr;
  }
  return nullptr;
}

}  // namespace

std::optional<Layer> dump_containerd(const Installation& containerd) {
  const Layer& main = containerd.layers.front();
  if (main.problem || std::ranges::any_of(containerd.layers, disables_cri)) return std::nullopt;
  // A file for containerd 2 may wait for an upgrade, or for another containerd than the one in PATH.
  if (containerd_version(main) >= 3 && (!containerd.service.started || containerd.is_other_daemon)) {
    const auto defaults = dump_of(containerd.service, "/dev/null");
    if (!defaults || containerd_version(*defaults) < 3) return std::nullopt;
  }
  auto dump = dump_of(containerd.service, main.text ? main.path : "/dev/null");
  if (dump && dump->problem && containerd.is_other_daemon) return std::nullopt;
  return dump;
}

// This is the gRPC call behind `crictl info`. Far more hosts have curl than crictl.
std::optional<Layer> ask_cri(const Installation& containerd) {
  if (std::ranges::any_of(containerd.layers, disables_cri)) return std::nullopt;
  constexpr std::size_t grpc_header_bytes = 5;
  const std::string verbose_request("\0\0\0\0\2\x08\1", grpc_header_bytes + 2);
  Layer loaded{.dialect = {Format::json,
                           {"containerd", "runtimes"},
                           {"options", "BinaryName"},
                           {"containerd", "defaultRuntimeName"}}};
  for (const char* api : {"v1", "v1alpha2"}) {
    const ProgramResult answer = run_program(
        {"curl", "--disable", "--silent", "--noproxy", "*", "--http2-prior-knowledge", "--unix-socket",
         cri_socket(containerd), "--header", "content-type: application/grpc", "--data-binary", "@-",
         fmt::format("http://localhost/runtime.{}.RuntimeService/Status", api)},
        {verbose_request, ""});
    if (answer.status != 0) return std::nullopt;
    if (answer.output.size() <= grpc_header_bytes) continue;
    loaded.document = config_in_status(std::string_view(answer.output).substr(grpc_header_bytes));
    return loaded.default_name().empty() ? std::nullopt : std::optional(loaded);
  }
  loaded.problem =
      Error("containerd cannot start pods", "its CRI plugin has not loaded",
            "see the reason with 'ctr plugins ls --detailed id==cri', correct it, and restart containerd");
  return loaded;
}

}  // namespace vnpu::configure
