#include "cli/observe/forked_reader.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <set>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

// When no answer has come for this long, the number of children doubles. One dead file server can hang many
// containers, and waiting for them in turn would take minutes.
constexpr std::chrono::milliseconds stall_before_more_children{50};
// A child ends itself after this long in one read, so that the read is tried again and no child outlives us.
constexpr unsigned longest_read_seconds = 60;
constexpr int answer_channel = 3;

// One round's children, which take reads from a common queue and send their answers to one socket.
class ReadRound {
 public:
  explicit ReadRound(std::vector<const ForkedReader::Read*> reads) : reads_(std::move(reads)) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw failure();
    parent_end_ = UniqueFd(ends[0]);
    child_end_ = UniqueFd(ends[1]);
    void* shared = ::mmap(nullptr, shared_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw failure();
    taken_by_ = static_cast<std::atomic<pid_t>*>(shared);
  }
  ReadRound(const ReadRound&) = delete;
  ReadRound& operator=(const ReadRound&) = delete;
  ~ReadRound() { ::munmap(taken_by_, shared_bytes()); }

  // Returns the answers that came before the children fell silent for `patience`.
  std::vector<std::optional<std::string>> collect(std::chrono::milliseconds patience) {
    std::vector<std::optional<std::string>> answers(reads_.size());
    std::string message(sizeof(std::size_t) + ForkedReader::largest_answer, '\0');
    add_children(1);
    if (children_.empty()) throw failure();
    std::chrono::milliseconds silence{0};
    for (std::size_t missing = reads_.size(); missing != 0 && silence < patience;) {
      pollfd readable{.fd = parent_end_.get(), .events = POLLIN};
      if (::poll(&readable, 1, static_cast<int>(stall_before_more_children.count())) <= 0) {
        silence += stall_before_more_children;
        if (taken_by_[reads_.size() - 1] == 0 && add_children(children_.size())) silence = {};
        continue;
      }
      std::size_t index = 0;
      const ssize_t length = ::recv(parent_end_.get(), message.data(), message.size(), 0);
      if (length < static_cast<ssize_t>(sizeof index)) continue;
      std::memcpy(&index, message.data(), sizeof index);
      answers.at(index) = message.substr(sizeof index, length - sizeof index);
      silence = {};
      --missing;
    }
    return answers;
  }

  [[nodiscard]] const std::vector<pid_t>& children() const { return children_; }
  [[nodiscard]] pid_t child_that_took(std::size_t index) const { return taken_by_[index]; }

 private:
  static Error failure() { return os_error("start", "a process to read the containers' files"); }
  [[nodiscard]] std::size_t shared_bytes() const { return reads_.size() * sizeof(*taken_by_); }

  // Returns whether it could add any. More children than reads would be of no use.
  bool add_children(std::size_t count) {
    const std::size_t before = children_.size();
    while (children_.size() < std::min(before + count, reads_.size())) {
      const pid_t child = ::fork();
      if (child < 0) break;
      if (child == 0) work();
      children_.push_back(child);
    }
    return children_.size() > before;
  }

  [[noreturn]] void work() noexcept {
    try {
      // A stuck child must not keep the parent's output, locks or listening socket open.
      ::dup2(child_end_.get(), answer_channel);
      close_descriptors_from(answer_channel + 1);
      silence_standard_streams();
      const pid_t self = ::getpid();
      for (std::size_t index = 0; index < reads_.size(); ++index) {
        pid_t nobody = 0;
        if (!taken_by_[index].compare_exchange_strong(nobody, self)) continue;
        ::alarm(longest_read_seconds);
        const std::string message =
            std::string(reinterpret_cast<const char*>(&index), sizeof index) + reads_[index]->run();
        if (::send(answer_channel, message.data(), message.size(), MSG_NOSIGNAL) < 0) break;
      }
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::_exit(0);
  }

  std::vector<const ForkedReader::Read*> reads_;
  UniqueFd parent_end_;
  UniqueFd child_end_;
  std::atomic<pid_t>* taken_by_ =
      nullptr;  // This is shared with the children, and has an entry for each read.
  std::vector<pid_t> children_;
};

}  // namespace

ForkedReader::~ForkedReader() { forget_finished({}); }

void ForkedReader::forget_finished(const std::vector<Read>& reads) {
  std::erase_if(stuck_, [&](const auto& child) {
    if (::waitpid(child.first, nullptr, WNOHANG) != 0) return true;
    // A child that nobody waits for would keep its container's mounts busy.
    if (std::ranges::find(reads, child.second, &Read::key) == reads.end()) ::kill(child.first, SIGKILL);
    return false;
  });
}

std::vector<std::optional<std::string>> ForkedReader::run(const std::vector<Read>& reads) {
  forget_finished(reads);
  std::set<std::string_view> hanging;
  for (const auto& [child, key] : stuck_) hanging.insert(key);
  std::vector<const Read*> due;
  for (const Read& read : reads) {
    if (!hanging.contains(read.key)) due.push_back(&read);
  }
  std::vector<std::optional<std::string>> answers(reads.size());
  if (due.empty()) return answers;

  ReadRound round(due);
  std::vector<std::optional<std::string>> collected = round.collect(patience_);
  const bool complete = std::ranges::all_of(collected, [](const auto& answer) { return answer.has_value(); });
  for (std::size_t index = 0; index < due.size(); ++index) {
    const pid_t child = round.child_that_took(index);
    if (!collected[index] && child != 0) stuck_[child] = due[index]->key;
    answers[due[index] - reads.data()] = std::move(collected[index]);
  }
  for (const pid_t child : round.children()) {
    if (complete) {
      ::waitpid(child, nullptr, 0);
    } else if (stuck_.try_emplace(child).second) {
      // It is reaped in the next round, since it may have just begun a read that hangs.
      ::kill(child, SIGKILL);
    }
  }
  return answers;
}

}  // namespace vnpu
