#include "cli/configure/verification.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/configure/engines/containerd_files.hpp"

namespace vnpu::configure {
namespace {

// A dump of containerd 2 with these keys in its table of runtimes.
Layer dump_with(const std::string& keys) {
  const std::string text = "[plugins.'io.containerd.cri.v1.runtime'.containerd]\n" + keys;
  return {.dialect = containerd_dialect(3), .document = parse_document(Format::toml, {"dump", text})};
}

TEST(Verification, TheHandlerAndTheDefaultMustBeInEffect) {
  const Goal goal{"/ours", true};
  const std::string handler = "runtimes.ascend.options.BinaryName = '/ours'\n";
  EXPECT_EQ(shortfall(dump_with(""), goal), "it has no runtime 'ascend'");
  EXPECT_EQ(shortfall(dump_with("runtimes.ascend.options.BinaryName = '/old'"), goal),
            "its runtime 'ascend' is '/old'");
  EXPECT_EQ(shortfall(dump_with(handler + "default_runtime_name = 'runc'"), goal),
            "its default runtime is 'runc'");
  EXPECT_EQ(shortfall(dump_with(handler + "default_runtime_name = 'ascend'"), goal), std::nullopt);
}

TEST(Verification, OnlyOurOwnKeysMayChange) {
  const Layer before =
      dump_with("default_runtime_name = 'runc'\nruntimes.runc.options = {SystemdCgroup = true, Root = ''}");
  const std::string ours = "default_runtime_name = 'ascend'\nruntimes.ascend.options.BinaryName = '/ours'\n";
  const Layer after = dump_with(ours + "runtimes.runc.options.SystemdCgroup = true");
  EXPECT_EQ(stray_change(before, after, {"/ours", true}, {}), std::nullopt);
  EXPECT_THAT(stray_change(before, after, {"/ours", false}, {}).value_or(""),
              testing::HasSubstr("default_runtime_name would also change"));
  EXPECT_THAT(stray_change(before, dump_with(ours), {"/ours", true}, {}).value_or(""),
              testing::HasSubstr("runc.options.SystemdCgroup would also change from true to unset"));
}

}  // namespace
}  // namespace vnpu::configure
