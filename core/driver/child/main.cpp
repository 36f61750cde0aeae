// vnpu-driver LIBRARY SECONDS: the only process of ours that loads libdcmi. ChildDriver starts it.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/driver/child/dcmi_calls.hpp"
#include "core/driver/child/readings.hpp"
#include "core/driver/facts_json.hpp"
#include "core/driver/readings_json.hpp"

namespace vnpu {
namespace {

Json carry_out(const DcmiLibrary& dcmi, const Json& request) {
  const std::string call = text_member(request, "call");
  if (call == "inventory") return query_inventory(dcmi);
  if (call == "topology") return query_topology(dcmi);
  const ChipAddress& chip = dcmi.chip(request.at("chip"));
  if (call == "readings") return query_readings(dcmi, chip, request.value("scope", ReadingScope::usage));
  if (call == "slices") return query_slices(dcmi, chip);
  if (call == "create") {
    create_vdevice(dcmi, chip, request.at("id"), request.at("template"));
  } else if (call == "destroy") {
    destroy_vdevice(dcmi, chip, request.at("id"));
  } else if (call == "share") {
    set_device_share(dcmi, chip, request.at("shared"));
  } else {
    throw Error("vnpu-driver is from another release", "it does not know " + quote(call),
                "try again after the upgrade");
  }
  return nullptr;
}

std::optional<std::string> next_request() {
  std::string line(512, '\0');
  // Requests are short and come one at a time, so one read gets a whole one.
  const ssize_t length = ::read(driver_channel, line.data(), line.size());
  if (length <= 0) return std::nullopt;
  line.resize(length);
  return line;
}

// Ends us and the commands that the library started, if our parent has died and so cannot.
void arm_own_deadline(unsigned seconds) {
  (void)std::signal(SIGALRM, [](int) { ::kill(0, SIGKILL); });
  ::alarm(seconds);
}

void serve(const std::string& library, unsigned timeout) {
  ::fcntl(driver_channel, F_SETFD, FD_CLOEXEC);
  std::optional<DcmiLibrary> dcmi;
  while (const auto request = next_request()) {
    arm_own_deadline(timeout + 1);
    Json answer;
    try {
      if (!dcmi) dcmi.emplace(library);
      answer["result"] = carry_out(*dcmi, parse_json(*request, "the request"));
    } catch (const DcmiFailure& failure) {
      answer = {{"function", failure.result.function}, {"code", failure.result.code}};
    } catch (const Error& error) {
      answer = {{"failure", error.what_and_cause()}, {"fix", error.fix()}};
    }
    ::alarm(0);
    write_all(driver_channel, dump_json(answer) + "\n", "the answer");
  }
  arm_own_deadline(timeout);
}

}  // namespace
}  // namespace vnpu

int main(int argc, char** argv) {
  try {
    const auto timeout = argc == 3 ? vnpu::parse_unsigned(argv[2]) : std::nullopt;
    if (!timeout || ::getpgrp() != ::getpid()) {
      vnpu::write_all(STDERR_FILENO, "vnpu-driver is started by vnpu-runtime's programs; use vnpuctl\n",
                      "stderr");
      return 2;
    }
    vnpu::serve(argv[1], static_cast<unsigned>(*timeout));
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}
