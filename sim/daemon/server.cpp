#include "sim/daemon/server.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "core/base/error.hpp"
#include "sim/calls/calls.hpp"
#include "sim/daemon/namespace_file.hpp"
#include "sim/daemon/peer.hpp"
#include "sim/daemon/sockets.hpp"

// The headers that go with glibc 2.17 are older than this call.
#if !defined(SYS_memfd_create) && defined(__x86_64__)
#define SYS_memfd_create 319
#elif !defined(SYS_memfd_create) && defined(__aarch64__)
#define SYS_memfd_create 279
#endif

namespace vnpu::sim {
namespace {

int failure_code(std::string_view function) {
  return is_dcmi_function(function) ? dcmi::kInternalError : hal::inner_error;
}

// This never waits, because a caller that does not read its replies must not stop the others.
void send_reply(int socket, Reply reply, int passed_fd = -1) {
  iovec data{&reply, sizeof reply};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (passed_fd >= 0) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &passed_fd, sizeof passed_fd);
  }
  ::sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// Maps a new ring for the process and returns its file, sealed so that nobody can shrink it under us.
UniqueFd make_ring(Process& process) {
  constexpr unsigned close_on_exec_and_sealable = 3;
  constexpr int add_seals = 1033;
  constexpr int seal_against_shrinking = 2;
  UniqueFd file(static_cast<int>(::syscall(SYS_memfd_create, "vnpu-sim-tasks", close_on_exec_and_sealable)));
  if (::ftruncate(file.get(), sizeof(TaskRing)) != 0 ||
      ::fcntl(file.get(), add_seals, seal_against_shrinking) != 0)
    return {};
  void* memory = ::mmap(nullptr, sizeof(TaskRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return {};
  process.ring.reset(static_cast<TaskRing*>(memory), [](TaskRing* ring) { ::munmap(ring, sizeof *ring); });
  return file;
}

std::vector<std::string> words_of(const std::string& bytes) {
  std::vector<std::string> words;
  for (std::size_t start = 0; start < bytes.size(); start += words.back().size() + 1) {
    words.emplace_back(bytes.c_str() + start);
  }
  return words;
}

}  // namespace

Server::Server(Machine& machine, UniqueFd driver_socket, UniqueFd control_socket)
    : machine_(machine),
      driver_socket_(std::move(driver_socket)),
      control_socket_(std::move(control_socket)),
      poller_(::epoll_create1(EPOLL_CLOEXEC)) {
  watch(driver_socket_.get());
  watch(control_socket_.get());
}

void Server::watch(int fd) const {
  epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
  if (::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &event) != 0) throw os_error("watch", "a socket");
}

void Server::watch_namespace_reads() {
  if (namespace_file_watch_) return;
  namespace_file_watch_ = watch_namespace_file();
  watch(namespace_file_watch_.get());
}

void Server::run(const CommandHandler& handler) {
  while (running_) serve_once(handler);
}

void Server::serve_once(const CommandHandler& handler) {
  static std::array<epoll_event, 4096> events;
  const int count = ::epoll_wait(poller_.get(), events.data(), events.size(), milliseconds_to_wait());
  const std::span ready(events.data(), std::max(count, 0));
  // Deaths come first, so that whoever has seen a process die also sees its memory free.
  for (const epoll_event& event : ready) {
    if ((event.events & (EPOLLHUP | EPOLLERR)) != 0) disconnect(event.data.fd);
  }
  // Likewise, whoever has read the namespace file finds the stale records gone at its next call.
  if (namespace_file_watch_ && was_namespace_file_read(namespace_file_watch_)) machine_.drop_stale_records();
  run_late_calls();
  for (const epoll_event& event : ready) {
    const int fd = event.data.fd;
    if (fd == driver_socket_.get()) {
      accept_callers();
    } else if (fd == control_socket_.get()) {
      accept_command(handler);
    } else if (const auto found = connections_.find(fd); found != connections_.end()) {
      receive(std::shared_ptr(found->second));
    }
  }
}

int Server::milliseconds_to_wait() const {
  if (late_calls_.empty()) return -1;
  return static_cast<int>(
      std::max<std::int64_t>(0, (late_calls_.begin()->first - monotonic_ns()) / 1'000'000 + 1));
}

void Server::accept_callers() {
  while (UniqueFd socket{::accept4(driver_socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    const int fd = socket.get();
    if (::getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    watch(fd);
    connections_[fd] = std::make_shared<Connection>(Connection{std::move(socket), peer.pid, peer.uid});
  }
}

void Server::accept_command(const CommandHandler& handler) {
  const UniqueFd socket(::accept4(control_socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) return;
  const timeval patience{.tv_sec = 10};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  try {
    send_and_end(socket.get(), command_succeeded + handler(words_of(receive_until_end(socket.get()))));
  } catch (const std::exception& error) {
    send_and_end(socket.get(), command_failed + error_line(error));
  }
}

void Server::disconnect(int fd) {
  const auto found = connections_.find(fd);
  if (found == connections_.end()) return;
  const std::shared_ptr<Process> process = found->second->process;
  found->second->socket = UniqueFd();
  connections_.erase(found);
  if (!process) return;
  if (process->ring) machine_.catch_up(monotonic_ns());
  machine_.release(*process);
}

void Server::disconnect_all() {
  while (!connections_.empty()) disconnect(connections_.begin()->first);
  late_calls_.clear();
  held_calls_.clear();
}

void Server::receive(const std::shared_ptr<Connection>& connection) {
  const int fd = connection->socket.get();
  Request request;
  const ssize_t size = ::recv(fd, &request, sizeof request, 0);
  if (size < 0 && errno == EAGAIN) return;
  if (size != sizeof request) return disconnect(fd);

  const std::string function(request.name());
  static const std::vector<std::string> known = function_names();
  if (call_counts_.contains(function) || std::ranges::count(known, function) != 0) ++call_counts_[function];
  if (function == "task_ring" && connection->process) {
    const UniqueFd ring = make_ring(*connection->process);
    return send_reply(fd, {.code = ring ? hal::ok : hal::inner_error}, ring.get());
  }
  const std::optional<int> chip =
      connection->process ? addressed_chip(machine_, *connection->process, request) : std::nullopt;
  const std::optional<Fault> fault = faults_.strike(function, chip);
  if (!fault) {
    send_reply(fd, execute(*connection, request));
  } else if (fault->kind == Fault::Kind::late) {
    late_calls_.emplace(monotonic_ns() + fault->delay_ns, LateCall{connection, request});
  } else if (fault->kind == Fault::Kind::hold) {
    held_calls_.push_back({{function, chip, connection->pid}, connection, request, std::nullopt});
  } else if (fault->kind == Fault::Kind::hold_reply) {
    held_calls_.push_back(
        {{function, chip, connection->pid}, connection, request, execute(*connection, request)});
  } else if (fault->kind == Fault::Kind::hang) {
    connection->hung_in = function;
  } else {
    send_reply(fd, {.code = fault->code, .crash = fault->kind == Fault::Kind::crash});
  }
}

Reply Server::execute(Connection& connection, const Request& request) {
  try {
    if (request.name() == "driver_open" || request.name() == "driver_join")
      return {.code = open_driver(connection, request)};
    if (!connection.process) return {.code = failure_code(request.name())};
    return answer(machine_, *connection.process, request);
  } catch (const std::exception&) {
    // For example, a slice's device node cannot be made. That call fails, and the driver lives on.
    return {.code = failure_code(request.name())};
  }
}

int Server::open_driver(Connection& connection, const Request& request) {
  if (!connection.socket || connection.process) return hal::inner_error;
  if (request.name() == "driver_join") {
    const auto known = std::ranges::find(machine_.processes(), connection.pid, &Process::pid);
    if (known == machine_.processes().end()) return hal::inner_error;
    connection.process = *known;
    return hal::ok;
  }
  const std::shared_ptr<Process> process = inspect_peer(machine_, connection.pid, connection.uid);
  if (!process) return hal::inner_error;
  process->nodes = request.payload.as<OpenedNodes>();
  const int status = machine_.admit(process);
  if (status == hal::ok) connection.process = process;
  return status;
}

// A late call takes effect even if its caller has died. Memory that a dead caller takes counts for nothing.
void Server::run_late_calls() {
  while (!late_calls_.empty() && late_calls_.begin()->first <= monotonic_ns()) {
    const auto due = late_calls_.extract(late_calls_.begin());
    Connection& connection = *due.mapped().connection;
    send_reply(connection.socket.get(), execute(connection, due.mapped().request));
  }
}

std::vector<HeldCallInfo> Server::held_calls() const {
  std::vector<HeldCallInfo> calls;
  calls.reserve(held_calls_.size());
  for (const HeldCall& call : held_calls_) calls.push_back(call.info);
  return calls;
}

// Like a late call, a held call takes effect even if its caller has died.
void Server::release_held_calls(const CallFilter& filter) {
  for (HeldCall& call : std::exchange(held_calls_, {})) {
    if (filter.matches(call.info.function, call.info.chip)) {
      send_reply(call.connection->socket.get(),
                 call.reply ? *call.reply : execute(*call.connection, call.request));
    } else {
      held_calls_.push_back(std::move(call));
    }
  }
}

std::size_t Server::hung_calls() const {
  return std::ranges::count_if(connections_,
                               [](const auto& entry) { return !entry.second->hung_in.empty(); });
}

void Server::release_hung_calls() {
  for (const auto& [fd, connection] : connections_) {
    const std::string function = std::exchange(connection->hung_in, "");
    if (!function.empty())
      send_reply(fd, {.code = is_dcmi_function(function) ? dcmi::kTimeout : hal::inner_error});
  }
}

}  // namespace vnpu::sim
