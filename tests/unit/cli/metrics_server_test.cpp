#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "cli/monitor/server.hpp"
#include "core/base/error.hpp"
#include "core/base/unique_fd.hpp"

namespace vnpu {
namespace {

using testing::EndsWith;
using testing::StartsWith;

constexpr std::string_view scrape_request = "GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n";

class MetricsServerTest : public testing::Test {
 protected:
  [[nodiscard]] UniqueFd connect_and_send(std::string_view bytes) const {
    UniqueFd client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience{.tv_sec = 60};
    ::setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(static_cast<std::uint16_t>(server.port())),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    (void)::send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return client;
  }

  // Everything up to the server's close. A server that never closes fails the test.
  static std::string receive_all(const UniqueFd& client) {
    std::string text;
    std::array<char, 65536> piece{};
    ssize_t count = 0;
    while ((count = ::recv(client.get(), piece.data(), piece.size(), 0)) > 0)
      text.append(piece.data(), count);
    EXPECT_TRUE(count == 0 || errno == ECONNRESET);
    return text;
  }

  [[nodiscard]] std::string ask(std::string_view request) const {
    return receive_all(connect_and_send(request));
  }

  MetricsServer server{{"127.0.0.1", 0}};
};

TEST_F(MetricsServerTest, AnswersEachKindOfRequest) {
  EXPECT_THAT(ask(scrape_request), StartsWith("HTTP/1.1 503"));
  server.publish("a 1\n");
  EXPECT_THAT(ask(scrape_request), testing::AllOf(StartsWith("HTTP/1.1 200"), EndsWith("\r\n\r\na 1\n")));
  EXPECT_THAT(ask("GET /metrics?x=1 HTTP/1.0\r\n\r\n"), EndsWith("a 1\n"));
  EXPECT_THAT(ask("HEAD /metrics HTTP/1.1\r\n\r\n"), EndsWith("Content-Length: 4\r\n\r\n"));
  EXPECT_THAT(ask("GET / HTTP/1.1\r\n\r\n"), testing::HasSubstr("Location: /metrics"));
  EXPECT_THAT(ask("GET /other HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(ask("DELETE /metrics HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(ask("\x16\x03\x01 not HTTP\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST_F(MetricsServerTest, RefusesALargeRequestBeforeItEnds) {
  server.publish("a 1\n");
  const std::string filler(20 << 10, 'x');
  EXPECT_THAT(ask("GET /metrics HTTP/1.1\r\nCookie: " + filler), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(ask("GET /" + filler), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(ask("GET /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST_F(MetricsServerTest, ServesAScrapeBehindMoreStalledRequestsThanItKeeps) {
  server.publish("a 1\n");
  std::vector<UniqueFd> stalled(300);
  for (std::size_t index = 0; index < stalled.size(); ++index)
    stalled[index] = connect_and_send(index % 2 == 0 ? "" : "GET /met");
  EXPECT_THAT(ask(scrape_request), EndsWith("a 1\n"));
  // The oldest has made room by now, and the newest is closed at its deadline.
  char byte = 0;
  EXPECT_EQ(::recv(stalled.front().get(), &byte, 1, MSG_DONTWAIT), 0);
  EXPECT_EQ(receive_all(stalled.back()), "");
}

TEST_F(MetricsServerTest, ServesAScrapeBesideClientsThatDoNotReadTheirAnswers) {
  const std::string page(16 << 20, 'x');  // This is more than a socket's buffers hold.
  server.publish(page);
  std::vector<UniqueFd> stalled(12);
  for (UniqueFd& client : stalled) client = connect_and_send(scrape_request);
  EXPECT_TRUE(ask(scrape_request).ends_with(page));
}

TEST_F(MetricsServerTest, RecoversFromALackOfDescriptors) {
  server.publish("a 1\n");
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  // The client takes the last free descriptor, so the server cannot accept it.
  const int lowest_free = UniqueFd(::dup(STDERR_FILENO)).get();
  const rlimit tight{static_cast<rlim_t>(lowest_free) + 1, before.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &tight), 0);
  const UniqueFd client = connect_and_send(scrape_request);
  ::usleep(200'000);
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &before), 0);
  EXPECT_THAT(receive_all(client), EndsWith("a 1\n"));
}

TEST_F(MetricsServerTest, RefusesAPortThatIsTaken) {
  EXPECT_THROW(MetricsServer({"127.0.0.1", server.port()}), Error);
}

}  // namespace
}  // namespace vnpu
