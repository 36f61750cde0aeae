// The server plays the kernel driver. Its one thread answers the stand-in libraries and vnpu-sim.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "sim/daemon/faults.hpp"
#include "sim/machine/machine.hpp"

namespace vnpu::sim {

struct HeldCallInfo {
  std::string function;
  std::optional<int> chip;
  int pid = 0;
};

class Server {
 public:
  // The handler takes a command's words and returns what to print. It may throw.
  using CommandHandler = std::function<std::string(const std::vector<std::string>&)>;

  Server(Machine& machine, UniqueFd driver_socket, UniqueFd control_socket);

  void run(const CommandHandler& handler);
  // From this call on, reading the namespace file drops the stale records.
  void watch_namespace_reads();
  void stop() { running_ = false; }

  [[nodiscard]] Faults& faults() { return faults_; }
  [[nodiscard]] const std::map<std::string, std::uint64_t>& call_counts() const { return call_counts_; }
  [[nodiscard]] std::size_t hung_calls() const;
  [[nodiscard]] std::size_t late_calls() const { return late_calls_.size(); }
  // Ends every hung call with a timeout.
  void release_hung_calls();
  // Returns the calls that wait for release_held_calls, oldest first.
  [[nodiscard]] std::vector<HeldCallInfo> held_calls() const;
  void release_held_calls(const CallFilter& filter);
  // Cuts every caller off and forgets the late and held calls.
  void disconnect_all();

 private:
  // A process has one connection for each call that it has had in flight at once. It loses them all together.
  struct Connection {
    UniqueFd socket;
    int pid = 0;
    unsigned uid = 0;
    std::shared_ptr<Process> process;
    std::string hung_in;
  };
  struct LateCall {
    std::shared_ptr<Connection> connection;
    Request request;
  };
  struct HeldCall {
    HeldCallInfo info;
    std::shared_ptr<Connection> connection;
    Request request;
    std::optional<Reply> reply;  // It is set if the call has taken effect and only its reply is held.
  };

  void watch(int fd) const;
  void serve_once(const CommandHandler& handler);
  [[nodiscard]] int milliseconds_to_wait() const;
  void accept_callers();
  void accept_command(const CommandHandler& handler);
  void disconnect(int fd);
  void receive(const std::shared_ptr<Connection>& connection);
  [[nodiscard]] Reply execute(Connection& connection, const Request& request);
  [[nodiscard]] int open_driver(Connection& connection, const Request& request);
  void run_late_calls();

  Machine& machine_;
  UniqueFd driver_socket_;
  UniqueFd control_socket_;
  UniqueFd poller_;
  UniqueFd namespace_file_watch_;  // It exists once the driver keeps stale records.
  Faults faults_;
  std::map<int, std::shared_ptr<Connection>> connections_;
  std::multimap<std::int64_t, LateCall> late_calls_;
  std::vector<HeldCall> held_calls_;
  std::map<std::string, std::uint64_t> call_counts_;
  bool running_ = true;
};

// A command's answer starts with one of these.
inline constexpr char command_succeeded = '+';
inline constexpr char command_failed = '-';

}  // namespace vnpu::sim
