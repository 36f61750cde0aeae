// The only process of ours that loads libdcmi. ChildDriver starts it in the first form, and it becomes the
// second.
//
//     vnpu-driver --find-library DRIVER_PREFIX SECONDS
//     vnpu-driver LIBRARY SECONDS
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/install.hpp"
#include "core/base/process.hpp"
#include "core/base/text.hpp"
#include "core/driver/child/dcmi_calls.hpp"
#include "core/driver/child/readings.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/facts_json.hpp"
#include "core/driver/readings_json.hpp"

namespace vnpu {
namespace {

Json carry_out(DcmiLibrary& dcmi, const Json& request) {
  const std::string call = text_member(request, "call");
  if (call == "list") return list_cards(dcmi);
  if (call == "topology") return query_topology(dcmi, request.at("chips"));
  const ChipAddress chip = dcmi.chip(request.at("chip"));
  if (call == "report") return query_report(dcmi, chip);
  if (call == "readings") return query_readings(dcmi, chip, request.value("scope", ReadingScope::usage));
  if (call == "slices") return query_slices(dcmi, chip);
  if (call == "create") return create_vdevice(dcmi, chip, request.at("id"), request.at("template"));
  if (call == "destroy") {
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
  std::string line(4096, '\0');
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

Json as_answer(const Error& error) { return {{"cause", error.what_and_cause()}, {"fix", error.fix()}}; }

// The loader reads LD_LIBRARY_PATH only when a program starts. A caller that never asks anything costs
// nothing.
void restart_with_library(const std::string& prefix, const char* seconds) {
  close_descriptors_from(driver_channel + 1);
  char first = 0;
  if (::chdir("/") != 0 || ::recv(driver_channel, &first, 1, MSG_PEEK) != 1) return;
  try {
    PathChecker paths(is_rootless());
    const std::string folder = find_driver_folder(prefix, paths);
    const auto library = find_dcmi_library(folder, paths);
    if (!library) {
      throw Error("no Ascend driver", fmt::format("there is no libdcmi.so in {}/lib64/driver", folder),
                  R"(install the driver, or set "driver_prefix" in the configuration)");
    }
    const std::string path = fmt::format("PATH={}", standard_path);
    const std::string libraries = "LD_LIBRARY_PATH=" + host_library_path(folder);
    const std::array environment{path.c_str(), libraries.c_str(), static_cast<const char*>(nullptr)};
    const std::string program = real_path("/proc/self/exe").value_or("/proc/self/exe");
    ::execle(program.c_str(), "vnpu-driver", library->c_str(), seconds, nullptr, environment.data());
    throw os_error("run", program);
  } catch (const Error& error) {
    (void)next_request();  // Left unread, it would reset the connection and lose our answer.
    write_all(driver_channel, dump_json(as_answer(error)) + "\n", "the answer");
  }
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
      answer = as_answer(error);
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
    const bool finds_library = argc == 4 && std::string_view(argv[1]) == vnpu::find_library_flag;
    const auto timeout = argc == 3 || finds_library ? vnpu::parse_unsigned(argv[argc - 1]) : std::nullopt;
    if (!timeout || ::getpgrp() != ::getpid()) {
      vnpu::write_all(STDERR_FILENO, "vnpu-driver is started by vnpu-runtime's programs; use vnpuctl\n",
                      "stderr");
      return 2;
    }
    if (finds_library) {
      vnpu::restart_with_library(argv[2], argv[3]);
    } else {
      vnpu::serve(argv[1], static_cast<unsigned>(*timeout));
    }
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}
