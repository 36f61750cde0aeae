#include "cli/configure/engines/containerd_files.hpp"
#include "tests/unit/configure/engine_fixture.hpp"

namespace vnpu::configure {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

class ContainerdFiles : public EngineFiles {
 protected:
  [[nodiscard]] Json handler(const std::string& file, int version, const std::string& name = "ascend") const {
    return read_layer(path(file), containerd_dialect(version)).entry(name);
  }

  const std::string v2 = R"([plugins."io.containerd.grpc.v1.cri".containerd)";
  const std::string v3 = "[plugins.'io.containerd.cri.v1.runtime'.containerd";
  const std::string systemd_runc = ".runtimes.runc.options]\nSystemdCgroup = true\n";
  const std::string drop_in = "conf.d/99-vnpu-runtime.toml";
};

TEST_F(ContainerdFiles, ANewFileFollowsTheKubeletsCgroupDriver) {
  for (const bool systemd : {true, false}) {
    goal.kubelet_uses_systemd = systemd;
    add(containerd_engine);
    EXPECT_THAT(text("config.toml"), StartsWith("version = 2\n"));
    EXPECT_EQ(handler("config.toml", 2)["options"]["SystemdCgroup"], systemd);
    EXPECT_EQ(handler("config.toml", 2, "runc")["options"]["SystemdCgroup"], systemd);
    take_out(containerd_engine);
    EXPECT_EQ(text("config.toml"), "(absent)");
  }
}

TEST_F(ContainerdFiles, AFileWithoutVersionOrPluginTablesBecomesVersionTwo) {
  for (const char* original :
       {"", "# notes\n", "disabled_plugins = []", "version = 1\n", "[debug]\r\nlevel = 'info'\r\n"}) {
    write("config.toml", original);
    add(containerd_engine);
    EXPECT_EQ(containerd_version(installed(containerd_engine).layers.front()), 2) << original;
    EXPECT_EQ(handler("config.toml", 2)["options"]["BinaryName"], goal.program);
    EXPECT_TRUE(add(containerd_engine).files.empty());
    take_out(containerd_engine);
    EXPECT_EQ(text("config.toml"), original);
  }
}

TEST_F(ContainerdFiles, ADisabledCriStaysDisabledUnderItsFullName) {
  write("config.toml", "disabled_plugins = [\"cri\"]\n");
  EXPECT_THAT(add(containerd_engine).notes, Contains(HasSubstr("disables the CRI")));
  EXPECT_THAT(text("config.toml"),
              StartsWith("disabled_plugins = [\"io.containerd.grpc.v1.cri\"]\nversion = 2\n"));
}

TEST_F(ContainerdFiles, AFileWithVersionOneTablesKeepsItsVersion) {
  write("config.toml", "[plugins.cri]\nsystemd_cgroup = true\n");
  add(containerd_engine);
  EXPECT_EQ(handler("config.toml", 1)["options"]["SystemdCgroup"], true);
  goal.make_default = true;
  expect_refusal(containerd_engine, "its old setting 'systemd_cgroup'");
}

TEST_F(ContainerdFiles, OurDropInKeepsOlderDropInsInEffect) {
  write("config.toml", "version = 3\nimports = ['conf.d/*.toml']\n");
  write("conf.d/50-other.toml", "version = 2\n" + v2 + systemd_runc);
  add(containerd_engine);
  EXPECT_THAT(text(drop_in), StartsWith("version = 2\n"));
  EXPECT_EQ(handler(drop_in, 2)["options"]["SystemdCgroup"], true);
}

TEST_F(ContainerdFiles, AnImportForAnotherRuntimeDoesNotHideTheDefaultsCgroupDriver) {
  write("config.toml", "version = 2\nimports = ['other.toml']\n" + v2 + systemd_runc);
  write("other.toml", "version = 2\n" + v2 + ".runtimes.other]\n");
  add(containerd_engine);
  EXPECT_EQ(handler("other.toml", 2)["options"]["SystemdCgroup"], true);
}

TEST_F(ContainerdFiles, TheDefaultRuntimesOptionsAndAnnotationsAreInherited) {
  write(
      "config.toml",
      "version = 2\n" + v2 + "]\ndefault_runtime_name = 'crun'\n" +
          "runtimes.crun = { pod_annotations = ['x/*'], options = { Root = '/r', BinaryName = 'crun' } }\n");
  add(containerd_engine);
  EXPECT_EQ(handler("config.toml", 2), Json::parse(R"({"runtime_type": "io.containerd.runc.v2",
      "pod_annotations": ["x/*", "vnpu.ascend/*", "huawei.com/*", "hami.io/*", "scheduling.koordinator.sh/*"],
      "container_annotations": ["vnpu.ascend/*", "huawei.com/*", "hami.io/*", "scheduling.koordinator.sh/*"],
      "options": {"Root": "/r", "BinaryName": "/usr/bin/vnpu-runtime"}})"));
}

TEST_F(ContainerdFiles, ASandboxedDefaultIsNoModel) {
  write("config.toml", "version = 2\n" + v2 + "]\ndefault_runtime_name = 'kata'\n" + v2 +
                           ".runtimes.kata]\nruntime_type = 'io.containerd.kata.v2'\n" + v2 + systemd_runc);
  add(containerd_engine);
  EXPECT_EQ(handler("config.toml", 2)["runtime_type"], "io.containerd.runc.v2");
  EXPECT_EQ(handler("config.toml", 2)["options"]["SystemdCgroup"], true);
}

TEST_F(ContainerdFiles, BeforeVersionThreeTheFileThatOwnsTheSectionIsEdited) {
  const std::string main = "version = 2\nimports = ['parts/*.toml', 'config.toml']\n" + v2 + "]\n";
  write("config.toml", main);
  write("parts/a.toml", v2 + systemd_runc);
  write("parts/b.toml", "[debug]\n");
  add(containerd_engine);
  EXPECT_EQ(text("config.toml"), main);
  EXPECT_EQ(handler("parts/a.toml", 2)["options"]["SystemdCgroup"], true);
}

TEST_F(ContainerdFiles, FromVersionThreeOnADropInIsAddedToTheImports) {
  for (const int version : {3, 4}) {
    const std::string main =
        fmt::format("version = {}\nimports = ['x*.toml']\n{}{}", version, v3, systemd_runc);
    write("config.toml", main);
    add(containerd_engine);
    EXPECT_EQ(text("config.toml"), replace_all(main, ".toml']", ".toml', \"@/conf.d/*.toml\"]"));
    EXPECT_THAT(text(drop_in), StartsWith(fmt::format("version = {}\n", version)));
    EXPECT_EQ(handler(drop_in, version)["options"]["SystemdCgroup"], true);
    EXPECT_TRUE(add(containerd_engine).files.empty());
    take_out(containerd_engine);
    EXPECT_EQ(text("config.toml"), main);
    EXPECT_EQ(text(drop_in), "(absent)");
  }
}

TEST_F(ContainerdFiles, DormantDropInsAreNotWokenUp) {
  write("config.toml", "version = 3\n");
  write("conf.d/old.toml", "");
  add(containerd_engine);
  EXPECT_EQ(text("config.toml"), "version = 3\nimports = [\"@/conf.d/99-vnpu-runtime*.toml\"]\n");
}

TEST_F(ContainerdFiles, ALaterImportThatOverridesTheDefaultIsCorrectedAndRestored) {
  const std::string late = v3 + "]\ndefault_runtime_name = 'runc'\n";
  write("config.toml", "version = 3\nimports = ['conf.d/*.toml']\n");
  write("conf.d/zz.toml", late);
  goal.make_default = true;
  add(containerd_engine);
  EXPECT_EQ(merged_default(installed(containerd_engine).layers), "ascend");
  take_out(containerd_engine);
  EXPECT_EQ(text("conf.d/zz.toml"), late);
}

TEST_F(ContainerdFiles, TheVendorsHandlerComesBackAfterOtherEdits) {
  const std::string vendor =
      "version = 2\n" + v2 + "]\ndefault_runtime_name = \"ascend\"\n" + v2 +
      ".runtimes.ascend]\nruntime_type = 'io.containerd.runc.v2'\npod_annotations = []\n" + v2 +
      ".runtimes.ascend.options]\nBinaryName = \"/opt/old\" # theirs\n";
  write("config.toml", vendor);
  add(containerd_engine);
  EXPECT_THAT(text("config.toml"), HasSubstr("BinaryName = \"/usr/bin/vnpu-runtime\" # theirs\n"));
  write("config.toml", "# new\n" + text("config.toml"));
  take_out(containerd_engine);
  EXPECT_EQ(text("config.toml"), "# new\n" + vendor);
}

TEST_F(ContainerdFiles, WhatCannotBeEditedSafelyIsRefused) {
  goal.make_default = true;
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"version = 5", "the newest known is 4"},
           {"# k0s_managed=true\nversion = 2", "/etc/k0s/containerd.d"},
           {v2 + "]", "put 'version = 2' on the first line"},
           {"version = 2\n" + v2 + "]\nruntimes = { runc = {} }",
            "line 3, column 12, 'runtimes' is an inline table"},
           {"version = 2\n" + v2 + ".default_runtime]\nruntime_type = 'x'",
            "overrides 'default_runtime_name'"}}) {
    write("config.toml", file);
    expect_refusal(containerd_engine, message);
  }
}

TEST_F(ContainerdFiles, ABrokenFileGetsNoSnippetThatMightNotFit) {
  write("config.toml", "version = 3\n[");
  EXPECT_EQ(snippet_of(containerd_engine.propose(installed(containerd_engine), goal)), "");
}

TEST_F(ContainerdFiles, TheSnippetFitsAFileOnceThatHasItsVersion) {
  const std::string tables = v2 + systemd_runc;
  write("config.toml", tables);
  const std::string snippet = snippet_of(containerd_engine.propose(installed(containerd_engine), goal));
  write("config.toml", "version = 2\n" + tables + snippet);
  EXPECT_EQ(handler("config.toml", 2)["options"],
            Json({{"BinaryName", goal.program}, {"SystemdCgroup", true}}));
}

TEST_F(ContainerdFiles, ATakenOverEntryComesBackAfterTheFileMovedToVersion3) {
  write("vendor", "");
  write("config.toml", "version = 2\n" + v2 + ".runtimes.ascend.options]\nBinaryName = '@/vendor'\n");
  add(containerd_engine);
  write("config.toml", replace_all(replace_all(text("config.toml"), "version = 2", "version = 3"),
                                   "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"));
  take_out(containerd_engine);
  EXPECT_EQ(installed(containerd_engine).layers.front().program(), path("vendor"));
}

TEST_F(ContainerdFiles, K3sGetsATemplateThatExtendsTheBase) {
  expect_refusal(k3s_engine, "start k3s or RKE2 once");
  const std::string generated = "version = 2\n" + v2 + "]\nsnapshotter = 'overlayfs'\n" + v2 + systemd_runc;
  write("config.toml", generated);
  add(k3s_engine);
  EXPECT_EQ(text("config.toml"), generated);
  EXPECT_THAT(text("config.toml.tmpl"),
              StartsWith("{{ template \"base\" . }}\n\n" + v2 + ".runtimes.ascend]"));
  EXPECT_THAT(text("config.toml.tmpl"), HasSubstr("SystemdCgroup = true"));
  EXPECT_TRUE(add(k3s_engine).files.empty());
  goal.make_default = true;
  expect_refusal(k3s_engine, "runtimeClassName: ascend");
  take_out(k3s_engine);
  EXPECT_EQ(text("config.toml.tmpl"), "(absent)");
}

TEST_F(ContainerdFiles, K3sVersionThreeTakesTheDefaultInItsOwnTemplate) {
  const std::string base = "{{ template \"base\" . }}\n";
  write("config.toml", "version = 3\n" + v3 + systemd_runc);
  write("config-v3.toml.tmpl", base);
  goal.make_default = true;
  add(k3s_engine);
  EXPECT_THAT(text("config-v3.toml.tmpl"), HasSubstr("default_runtime_name = \"ascend\""));
  write("config-v3.toml.tmpl", text("config-v3.toml.tmpl") + "# mine\n");
  take_out(k3s_engine);
  EXPECT_THAT(text("config-v3.toml.tmpl"),
              testing::AllOf(StartsWith(base), HasSubstr("# mine"), testing::Not(HasSubstr("ascend"))));
}

TEST_F(ContainerdFiles, K3sKeepsTheActionsInAnEntryThatIsTakenOver) {
  const std::string vendor = v2 + ".runtimes.ascend.options]\nBinaryName = '/opt/old'\nSystemdCgroup = ";
  write("config.toml", "version = 2\n" + vendor + "true\n");
  write("config.toml.tmpl", "version = 2\n" + vendor + "{{ .SystemdCgroup }}\n");
  add(k3s_engine);
  EXPECT_THAT(text("config.toml.tmpl"),
              HasSubstr("\"/usr/bin/vnpu-runtime\"\nSystemdCgroup = {{ .SystemdCgroup }}\n\n["));
}

// The first release wrote version 1 tables into a file without a version, and recorded their names.
TEST_F(ContainerdFiles, TheFirstReleasesVersionOneEntryIsRemoved) {
  const std::string original = "disabled_plugins = [\"cri\"]\n";
  const std::string written =
      original +
      "\n[plugins.cri.containerd.runtimes.ascend.options]\n  BinaryName = \"/usr/bin/vnpu-runtime\"\n";
  for (const std::string later_edit : {"", "# mine\n"}) {
    records = {{path("config.toml"), containerd_dialect(1), original, written}};
    write("config.toml", later_edit + written);
    add(containerd_engine);
    take_out(containerd_engine);
    EXPECT_EQ(text("config.toml"), later_edit + original);
  }
}

TEST_F(ContainerdFiles, K3sGetsADropInOnlyIfItImportsOne) {
  write("config.toml", "version = 3\nimports = ['@/config-v3.toml.d/*.toml']\n" + v3 + systemd_runc);
  EXPECT_EQ(add(k3s_engine).files.size(), 1U);
  EXPECT_EQ(handler("config-v3.toml.d/99-vnpu-runtime.toml", 3)["options"]["BinaryName"], goal.program);
}

}  // namespace
}  // namespace vnpu::configure
