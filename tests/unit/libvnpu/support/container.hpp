#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/unique_fd.hpp"
#include "core/usage/ledger_reader.hpp"

namespace vnpu::test {

// A process in a container, which runs the functions that it is sent. They may capture plain values only.
class Process {
 public:
  explicit Process(const std::string& root);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  template <typename Function>
  void start(Function function) {
    static_assert(std::is_trivially_copyable_v<Function> && sizeof(Function) <= sizeof(Message::bytes));
    Message message{.run = [](Bytes& bytes) {
      const std::array<std::invoke_result_t<Function>, 1> result{
          (*reinterpret_cast<Function*>(bytes.data()))()};
      static_assert(sizeof(result) <= sizeof(Bytes));
      std::memcpy(bytes.data(), result.data(), sizeof(result));
    }};
    if constexpr (!std::is_empty_v<Function>) std::memcpy(message.bytes.data(), &function, sizeof(function));
    send(message);
  }

  template <typename Result>
  Result finish() {
    Message message = receive();
    return *reinterpret_cast<Result*>(message.bytes.data());
  }

  template <typename Function>
  auto run(Function function) {
    start(function);
    return finish<decltype(function())>();
  }

  void kill();
  // The status as waitpid gives it.
  int wait();
  [[nodiscard]] std::string standard_error() const;
  [[nodiscard]] pid_t pid() const { return pid_; }

  // For the process itself: the descriptor that it takes orders on, and a way back to the test's own files.
  static constexpr int channel = 3;
  static void leave_root();

 private:
  using Bytes = std::array<char, 256>;
  struct Message {
    void (*run)(Bytes&) = nullptr;
    alignas(16) Bytes bytes{};
  };

  [[noreturn]] static void serve();
  void send(const Message& message);
  Message receive();

  UniqueFd socket_;
  std::string error_path_;
  pid_t pid_ = -1;
};

// A root folder with /.vnpu in it, as the runtime would prepare it.
class ContainerTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  void write(const std::string& path, const std::string& bytes) const;
  void given_limits(const std::string& lines) const;
  [[nodiscard]] std::string ledger_path() const;
  [[nodiscard]] std::optional<std::vector<DeviceUsage>> usage_seen_by_host() const;

  std::string root;
};

// A value that the test and the processes started after it share.
template <typename Value>
Value* make_shared_value() {
  return new (mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
      Value{};
}

[[nodiscard]] bool is_sanitized();

}  // namespace vnpu::test
