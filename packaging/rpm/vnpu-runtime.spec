# To build natively, in the checkout:  rpmbuild -bb --build-in-place packaging/rpm/vnpu-runtime.spec
# packaging/build.sh defines "prebuilt" as a finished build for glibc 2.17 instead.
%if 0%{?prebuilt:1}
%global build_folder %{prebuilt}
%global plugin_build_folder %{prebuilt}-static
%global debug_package %{nil}
%global _build_id_links none
# The newest that rpm 4.11 reads.
%global _binary_payload w6.xzdio
%else
%global build_folder build-rpm
%global plugin_build_folder build-rpm
%endif

# All libraries are private, and some carry the names of the driver's.
%global __provides_exclude_from ^%{_prefix}/lib/vnpu-.*$
%global __requires_exclude ^lib[^.]*[.]so[(]
%global units %{_prefix}/lib/systemd/system
%global removal_mark %{_sysconfdir}/tmpfiles.d/vnpu-runtime-removed.conf

Name:           vnpu-runtime
Version:        0.2.0
Release:        1%{?dist}
Summary:        OCI runtime that gives Ascend NPUs to containers
License:        Apache-2.0 AND MIT AND BSD-2-Clause AND BSD-3-Clause AND BSL-1.0%{?prebuilt: AND LGPL-2.1-or-later AND LGPL-2.1-only}
Group:          System/Management
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  cmake >= 3.20
BuildRequires:  gcc-c++
BuildRequires:  libstdc++-static
BuildRequires:  ninja-build
BuildRequires:  cmake(CLI11)
BuildRequires:  cmake(fmt)
BuildRequires:  cmake(nlohmann_json)
BuildRequires:  cmake(spdlog)
BuildRequires:  cmake(tomlplusplus)
BuildRequires:  pkgconfig(grpc++_unsecure)
BuildRequires:  pkgconfig(libcap)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  boost-devel
BuildRequires:  robin-map-devel
BuildRequires:  pkgconfig(protobuf-lite)
BuildRequires:  grpc-plugins
BuildRequires:  protobuf-compiler
BuildRequires:  protozero-devel
BuildRequires:  pkgconfig(libutf8proc)
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  utf8cpp-devel
Requires:       diffutils

%description
Gives a container whole Huawei Ascend chips, a hardware slice, or a share of
a chip's memory and time, under Docker, containerd, Podman and Kubernetes.
It can be installed beside ascend-docker-runtime. It is not Huawei's.

%package -n vnpu-device-plugin
Summary:        Kubernetes device plugin for vnpu-runtime
License:        Apache-2.0 AND MIT AND BSD-2-Clause AND BSD-3-Clause AND BSL-1.0%{?prebuilt: AND Zlib AND LGPL-2.1-or-later}
Group:          System/Management
Requires:       %{name} = %{version}-%{release}

%description -n vnpu-device-plugin
Offers the Huawei Ascend chips of a Kubernetes node to kubelet, whole, as
hardware slices or as shares of their memory. It runs as a systemd service,
for clusters that do not use the Helm chart.

%package simulator
Summary:        Simulated Ascend host for trying vnpu-runtime
Group:          System/Management

%description simulator
Lays out a simulated driver and device nodes on request, so that vnpu-runtime
can be tried without hardware. It refuses to run over a real driver.

%prep
%setup -q

%build
%if ! 0%{?prebuilt:1}
CXXFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" cmake -S . -B %{build_folder} -G Ninja \
    -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 \
    -DVNPU_STATIC_SHIM=OFF -DVNPU_DEVICE_PLUGIN=ON
cmake --build %{build_folder} %{?_smp_mflags}
%endif

%install
DESTDIR=%{buildroot} cmake --install %{build_folder} %{?prebuilt:--strip}
DESTDIR=%{buildroot} cmake --install %{plugin_build_folder} --component device-plugin %{?prebuilt:--strip}
install -D -m 644 %{buildroot}%{_datadir}/%{name}/config.json %{buildroot}%{_sysconfdir}/%{name}/config.json
install -m 755 packaging/before-removal %{buildroot}%{_prefix}/lib/%{name}/
gzip -9n %{buildroot}%{_mandir}/man1/*.1

# Plain systemctl, since the distributions' macros differ and the package is the same for all.
%post
rm -f %{removal_mark} %{_bindir}/vnpu-runtime.removed
if [ "$1" -eq 1 ]; then
    systemctl --quiet enable vnpu-gc.service vnpu-gc.timer 2>/dev/null || :
    echo "To use vnpu-runtime, run: sudo vnpuctl configure docker    (or containerd, crio, podman, k3s)"
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -eq 1 ]; then systemctl start vnpu-gc.timer || :; fi
    systemctl try-restart vnpu-monitor.service || :
fi

%preun
if [ "$1" -eq 0 ]; then
    %{_prefix}/lib/%{name}/before-removal || exit 1
    systemctl --quiet disable vnpu-gc.service vnpu-gc.timer vnpu-monitor.service 2>/dev/null || :
    if [ -d /run/systemd/system ]; then systemctl stop vnpu-gc.timer vnpu-monitor.service || :; fi
fi

%postun
# See before-removal.
if [ "$1" -eq 0 ] && [ -e %{_bindir}/vnpu-runtime.removed ]; then
    mv %{_bindir}/vnpu-runtime.removed %{_bindir}/vnpu-runtime
    # It needs the "runtime" of a changed configuration, which rpm has put aside.
    config=%{_sysconfdir}/%{name}/config.json
    if [ -e $config.rpmsave ]; then cp -p $config.rpmsave $config && echo "r! $config" >>%{removal_mark}; fi
    echo "For engines that are still running, %{_bindir}/vnpu-runtime stays until the next boot, and gives no NPUs."
fi
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%post -n vnpu-device-plugin
if [ "$1" -eq 1 ]; then systemctl --quiet enable vnpu-device-plugin.service 2>/dev/null || :; fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -eq 1 ]; then action=start; else action=try-restart; fi
    systemctl $action vnpu-device-plugin.service || :
fi

%preun -n vnpu-device-plugin
if [ "$1" -eq 0 ]; then
    systemctl --quiet disable vnpu-device-plugin.service 2>/dev/null || :
    if [ -d /run/systemd/system ]; then systemctl stop vnpu-device-plugin.service || :; fi
fi

%files
%license LICENSE packaging/THIRD_PARTY_LICENSES %{?prebuilt:LGPL-2.1}
%doc docs/*.md docs/guides docs/zh-CN
%dir %{_sysconfdir}/%{name}
%config(noreplace) %{_sysconfdir}/%{name}/config.json
%{_bindir}/vnpu-hook
%{_bindir}/vnpu-runtime
%{_bindir}/vnpuctl
%{_prefix}/lib/%{name}/
%{units}/vnpu-*
%exclude %{units}/vnpu-device-plugin.service
%{_datadir}/%{name}/
%{_datadir}/bash-completion/completions/vnpuctl
%{_mandir}/man1/vnpu-hook.1*
%{_mandir}/man1/vnpu-runtime.1*
%{_mandir}/man1/vnpuctl.1*

%files -n vnpu-device-plugin
%license LICENSE packaging/THIRD_PARTY_LICENSES %{?prebuilt:LGPL-2.1}
%{_bindir}/vnpu-device-plugin
%{units}/vnpu-device-plugin.service
%{_mandir}/man1/vnpu-device-plugin.1*

%files simulator
%license LICENSE packaging/THIRD_PARTY_LICENSES
%{_bindir}/vnpu-sim
%{_prefix}/lib/vnpu-sim/
%{_mandir}/man1/vnpu-sim.1*

%changelog
* Tue Dec 29 2026 Vnpuruntime maintainers <maintainers@users.noreply.vnpuruntime.example> - 0.2.0-1
- Pools, live updates, compute weights and priorities, and a device plugin.

* Fri Dec 25 2026 Vnpuruntime maintainers <maintainers@users.noreply.vnpuruntime.example> - 0.1.0-1
- First release.
