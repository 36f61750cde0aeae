// What administrators write, and what we stored ourselves.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "abi/ledger_format.hpp"
#include "cli/configure/text/document.hpp"
#include "core/base/files.hpp"
#include "core/base/json_numbers.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"
#include "core/config/config.hpp"
#include "core/discover/mount_list.hpp"
#include "core/driver/chip_table.hpp"
#include "core/lease/lease.hpp"
#include "core/usage/ledger_reader.hpp"
#include "libvnpu/common/limits.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace vnpu::fuzz {
namespace {

std::string saved_on_windows(std::string_view text) {
  return (text.starts_with("\xef\xbb\xbf") ? "" : "\xef\xbb\xbf") +
         replace_all(std::string(text), "\n", "\r\n");
}

// A sound ledger in which the container has touched nothing.
const std::vector<std::uint64_t>& fresh_ledger() {
  static const std::vector<std::uint64_t> words = [] {
    using namespace limiter::ledger_v1;
    const auto contents = std::make_unique<Contents>();
    contents->format = magic;
    contents->devices.initialise();
    for (auto& process : contents->shares)
      std::ranges::for_each(process, [](auto& word) { word = Share().encode(); });
    const auto* first = reinterpret_cast<const std::uint64_t*>(contents.get());
    return std::vector(first, first + sizeof(Contents) / sizeof *first);
  }();
  return words;
}

// Random bytes would never get past the first word, so the input is lines of "INDEX HEXADECIMAL-WORD".
std::vector<std::uint64_t> patched_ledger(std::string_view input) {
  std::vector<std::uint64_t> words = fresh_ledger();
  for (const std::string_view line : split(input, "\n")) {
    const auto fields = split(line, " ");
    const auto index = fields.size() == 2 ? parse_unsigned(fields[0]) : std::nullopt;
    if (index) std::from_chars(fields[1].begin(), fields[1].end(), words[*index % words.size()], 16);
  }
  return words;
}

void check_limits_file(std::string_view input) {
  const auto limits = limiter::Limits::parse(input);
  if (!limits) return;
  require(!limits->lines().empty(), "a limits file names a device");
  for (const limiter::DeviceLimit& line : limits->lines()) {
    require(limits->of(line.device).memory_bytes == line.memory_bytes && line.compute_percent <= 100,
            "each device gets its own line's limits");
  }
}

// The kinds of change that `vnpuctl configure` makes, and takes back.
void check_edits(configure::Format format, std::string_view input) {
  using namespace configure;
  const KeyPath table = format == Format::json ? KeyPath() : KeyPath{"plugins", "io.containerd.grpc.v1.cri"};
  const std::vector<configure::Setting> settings{
      {below(table, {"runtimes", "ascend"}),
       {{"path", "/usr/bin/vnpu-runtime"}, {"options", {{"systemd", true}}}}},
      {below(table, {"default-runtime"}), "ascend"},
      {{"imports"}, Json::array({"a.toml", "conf.d/*.toml"})}};
  std::string edited;
  if (!accepts([&] { edited = edit_document(format, {"file", input}, settings); })) return;
  const Json values = parse_document(format, {"file", edited});
  require(lookup(values, settings[1].path) == "ascend", "an edited file holds the setting");
  require(edit_document(format, {"file", edited}, settings) == edited, "a second edit changes nothing");
  for (const configure::Setting& setting : settings)
    accepts([&] { edited = edit_document(format, {"file", edited}, {{setting.path, nullptr}}); });
}

}  // namespace

void list_file(std::string_view input) {
  (void)value_of_key(input, "Driver_Install_Path_Param");
  std::vector<std::string> paths;
  if (!accepts([&] { paths = parse_mount_list(input, "base.list"); })) return;
  for (const std::string& path : paths)
    require(path != "/" && path == clean_path(path), "a list holds clean paths below the root");
  require(parse_mount_list(saved_on_windows(input), "base.list") == paths,
          "a list reads the same from Windows");
}

void configuration(std::string_view input) {
  accepts([&] { (void)parse_chip_table(input); });
  std::string runtime;
  accepts([&] { runtime = configured_runtime(input); });
  Config config;
  if (!accepts([&] { config = parse_config(input); })) return;
  require(config.runtime == runtime, "every verb finds the same runtime");
  require(config.driver_timeout.count() > 0 && config.overcommit > 0, "numbers are in range");
  require(parse_config(saved_on_windows(input)) == config, "a configuration reads the same from Windows");
}

void lease(std::string_view input) {
  const bool newer = is_newer_lease(input);
  Lease decoded;
  if (!accepts([&] { decoded = decode_lease(input, "a lease"); })) return;
  require(!newer, "a newer lease is left alone");
  require(!holds_fraction(parse_json(input, "a lease")), "a lease holds only whole numbers");
  require(decode_lease(encode_lease(decoded), "a lease") == decoded, "a lease survives a round trip");
  require(printable(decoded.holder_name()) == decoded.holder_name(), "a holder's name is printable");
}

void ledger(std::string_view input) {
  if (input.starts_with('v')) return check_limits_file(input);
  static const UniqueFd file(static_cast<int>(::syscall(SYS_memfd_create, "ledger", 0)));
  const std::vector<std::uint64_t> words = patched_ledger(input);
  require(::pwrite(file.get(), words.data(), words.size() * sizeof words[0], 0) > 0, "the ledger is written");
  const auto usage = read_ledger(file.get());
  require(usage || words != fresh_ledger(), "a fresh ledger is sound");
  for (const DeviceUsage& device : usage.value_or(std::vector<DeviceUsage>()))
    require(device.used_bytes == 0, "only living processes count");
}

void engine_file(std::string_view input) {
  using configure::Format;
  for (const Format format : {Format::json, Format::toml, Format::toml_template}) check_edits(format, input);
}

}  // namespace vnpu::fuzz
