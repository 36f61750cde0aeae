#include "sim/driver/channel.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "abi/hal.hpp"
#include "sim/driver/process_state.hpp"

namespace vnpu::sim {
namespace {

// The daemon frees a process's memory when one of its connections closes, so they stay open until exit or
// exec. Each call in flight has its own connection, so that a hung call holds up no other thread.
struct Connections {
  std::vector<int> all;
  std::vector<int> idle;
  TaskRing* ring = nullptr;

  void after_fork() {
    for (const int socket : all) ::close(socket);
    if (ring != nullptr) ::munmap(ring, sizeof *ring);
    *this = {};
  }
};

sockaddr_un daemon_address{.sun_family = AF_UNIX};

void locate_daemon() {
  Dl_info library{};
  char path[PATH_MAX];
  if (::dladdr(&daemon_address, &library) == 0 || ::realpath(library.dli_fname, path) == nullptr) return;
  *std::strrchr(path, '/') = '\0';
  char* target = daemon_address.sun_path;
  if (std::snprintf(target, sizeof daemon_address.sun_path, "%.90s/%s", path, socket_name) < 0)
    *target = '\0';
  // A library that was mounted on its own, as through CDI, has left the socket behind.
  if (::access(target, F_OK) != 0)
    std::snprintf(target, sizeof daemon_address.sun_path, "/usr/local/Ascend/driver/lib64/driver/%s",
                  socket_name);
}

// Tells whether the file's mode and the device cgroup let this process open one of the simulator's device
// nodes.
bool can_open(const char* path, unsigned* minor_number = nullptr) {
  struct stat node {};
  if (::stat(path, &node) != 0 || !S_ISCHR(node.st_mode) || major(node.st_rdev) != node_major) return false;
  if (minor_number != nullptr) *minor_number = minor(node.st_rdev);
  const int fd = ::open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return errno == ENXIO;
  ::close(fd);
  return true;
}

bool is_chip_name(std::string_view name) {
  constexpr std::string_view stem = "davinci";
  return name.starts_with(stem) && name.size() > stem.size() &&
         name.find_first_not_of("0123456789", stem.size()) == name.npos &&
         std::strtoul(name.data() + stem.size(), nullptr, 10) < node_id_limit;
}

OpenedNodes open_nodes() {
  OpenedNodes nodes{.manager = can_open("/dev/davinci_manager"),
                    .svm = can_open("/dev/devmm_svm"),
                    .hdc = can_open("/dev/hisi_hdc")};
  DIR* folder = ::opendir("/dev");
  if (folder == nullptr) return nodes;
  while (const dirent* entry = ::readdir(folder)) {
    if (!is_chip_name(entry->d_name)) continue;
    char path[NAME_MAX + 8];
    std::snprintf(path, sizeof path, "/dev/%s", entry->d_name);
    unsigned id = 0;
    if (can_open(path, &id) && nodes.count < nodes.minors.size()) {
      nodes.minors[nodes.count++] = static_cast<std::uint16_t>(id);
    } else {
      nodes.chip_refused = true;
    }
  }
  ::closedir(folder);
  return nodes;
}

[[noreturn]] void crash() {
  ::prctl(PR_SET_DUMPABLE, 0);  // This prevents a core file.
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
  __builtin_trap();  // A container's init ignores its own signals, but not a trap.
}

bool round_trip(int socket, const Request& request, Reply& reply, int* passed_fd = nullptr) {
  if (TEMP_FAILURE_RETRY(::send(socket, &request, sizeof request, MSG_NOSIGNAL)) != sizeof request)
    return false;
  iovec data{&reply, sizeof reply};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  if (TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof reply) return false;
  if (reply.crash) crash();
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && passed_fd != nullptr) std::memcpy(passed_fd, CMSG_DATA(header), sizeof(int));
  return true;
}

// Makes sure of an idle connection. After a refusal, the next call tries again.
hal::Status connect_if_needed(Connections& connections) {
  if (!connections.idle.empty()) return hal::ok;
  Request request(connections.all.empty() ? "driver_open" : "driver_join");
  if (connections.all.empty()) request.payload.set(open_nodes());
  const int socket = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const auto* address = reinterpret_cast<const sockaddr*>(&daemon_address);
  Reply reply;
  const bool answered = TEMP_FAILURE_RETRY(::connect(socket, address, sizeof daemon_address)) == 0 &&
                        round_trip(socket, request, reply);
  if (!answered || reply.code != hal::ok) {
    ::close(socket);
    return answered ? reply.code : hal::inner_error;
  }
  connections.all.push_back(socket);
  connections.idle.push_back(socket);
  return hal::ok;
}

hal::Status borrow_connection(int& socket) {
  const Locked<Connections> connections;
  if (const hal::Status status = connect_if_needed(*connections); status != hal::ok) return status;
  socket = connections->idle.back();
  connections->idle.pop_back();
  return hal::ok;
}

TaskRing* map_ring(int socket) {
  Reply reply;
  int file = -1;
  if (!round_trip(socket, Request("task_ring"), reply, &file) || file < 0) return nullptr;
  void* memory = ::mmap(nullptr, sizeof(TaskRing), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ::close(file);
  return memory == MAP_FAILED ? nullptr : static_cast<TaskRing*>(memory);
}

// As with the real HAL, merely loading the library claims the container's chips.
[[gnu::constructor(101)]] void open_driver_on_load() {
  const int saved_errno = errno;
  locate_daemon();
  Locked<Connections>::guard_forks();
  std::ignore = connect_if_needed(*Locked<Connections>());
  errno = saved_errno;
}

}  // namespace

extern "C" std::int32_t vnpu_sim_exchange(const Request* request, Reply* reply) {
  int socket = -1;
  if (const hal::Status status = borrow_connection(socket); status != hal::ok) return status;
  const bool answered = round_trip(socket, *request, *reply);
  Locked<Connections>()->idle.push_back(socket);
  return answered ? hal::ok : hal::inner_error;
}

extern "C" TaskRing* vnpu_sim_task_ring() {
  const Locked<Connections> connections;
  if (connections->ring == nullptr && connect_if_needed(*connections) == hal::ok) {
    connections->ring = map_ring(connections->idle.back());
  }
  return connections->ring;
}

}  // namespace vnpu::sim
