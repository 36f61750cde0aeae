#pragma once

#include <gtest/gtest.h>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "sim/calls/calls.hpp"
#include "sim/options/setup.hpp"

namespace vnpu::sim {

using Caller = std::shared_ptr<Process>;
using Values = std::array<std::int64_t, 5>;

// A machine as 'vnpu-sim up' would make it, with callers that are only records.
class Host {
 public:
  explicit Host(std::vector<std::string> options) : machine(machine_from(std::move(options))) {
    admin = new_caller({});
    admin->exempt = true;
    EXPECT_EQ(machine.admit(admin), hal::ok);
  }

  // The root user of a new container with these nodes, before it has opened the driver.
  static Caller new_caller(const std::vector<int>& minors) {
    auto caller = std::make_shared<Process>();
    caller->root = true;
    caller->container = std::make_shared<Container>();
    caller->container->first_process_lives = [] { return true; };
    caller->nodes = {.manager = true, .svm = true, .hdc = true};
    for (const int minor : minors)
      caller->nodes.minors[caller->nodes.count++] = static_cast<std::uint16_t>(minor);
    return caller;
  }

  int try_container(const std::vector<int>& minors) {
    machine.sweep();
    return machine.admit(new_caller(minors));
  }

  Caller container(const std::vector<int>& minors) {
    Caller caller = new_caller(minors);
    EXPECT_EQ(machine.admit(caller), hal::ok);
    return caller;
  }

  void end(const Caller& caller) {
    machine.release(*caller);
    caller->container->first_process_lives = [] { return false; };
  }

  Reply call(const Caller& caller, std::string_view function, const Values& args = {},
             const Payload& input = {}) {
    Request request(function, args);
    request.dcmi_initialised = true;
    request.payload = input;
    return answer(machine, *caller, request);
  }

  template <typename T>
  T get(const Caller& caller, std::string_view function, const Values& args = {}, const Payload& input = {}) {
    const Reply reply = call(caller, function, args, input);
    EXPECT_EQ(reply.code, 0) << function;
    return reply.payload.as<T>();
  }

  // The new slice's id, or the error code.
  int slice(int chip, std::string_view name, std::uint32_t id = dcmi::kAutomaticId) {
    const int code = machine.create_slice(chip, name, id);
    return code == dcmi::kOk ? static_cast<int>(id) : code;
  }

  Machine machine;
  Caller admin;

 private:
  static Machine machine_from(std::vector<std::string> words) {
    words.insert(words.begin(), "up");
    return make_machine(make_setup(std::get<Up>(parse_command(words))));
  }
};

template <typename T>
Payload payload_of(const T& value) {
  Payload payload;
  payload.set(value);
  return payload;
}

}  // namespace vnpu::sim
