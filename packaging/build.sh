#!/bin/bash
# Builds the deb and rpm packages for glibc 2.17 and later into dist/, with SHA256SUMS.
#
#   packaging/build.sh [amd64] [arm64]    both, unless one is named
#
# Runs on Debian or Ubuntu for x86-64 and needs micromamba. The compilers are kept in ~/.cache/vnpu-runtime.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../scripts/lib/common.sh"
. "$checkout/scripts/lib/install.sh"
. "$checkout/packaging/portable/programs.sh"

umask 022
dist=$checkout/dist

check_versions() {
  [[ $(dpkg-parsechangelog -l "$checkout/packaging/deb/changelog" -S Version) == "$version"-* ]] ||
    die "packaging/deb/changelog does not start with version $version"
  grep -qx "Version: *$version" "$checkout/packaging/rpm/vnpu-runtime.spec" ||
    die "packaging/rpm/vnpu-runtime.spec does not have version $version"
  (($(grep -cxE "(version|appVersion): $version" "$checkout/packaging/helm/vnpu-runtime/Chart.yaml") == 2)) ||
    die "packaging/helm/vnpu-runtime/Chart.yaml does not have version and appVersion $version"
}

quietly() { # command...
  local output
  output=$("$@" 2>&1) || die "$1 failed:"$'\n'"$output"
}

# The packaging reads these from the sources; the rest comes from the finished build.
stage_sources() { # folder
  rm -rf "$1"
  mkdir -p "$1"
  cp -R "$checkout"/{LICENSE,docs,packaging} /usr/share/common-licenses/LGPL-2.1 "$1/"
  chmod -R u=rwX,go=rX "$1"
}

make_debs() { # architecture build-folder
  local source=$2/deb/vnpu-runtime
  rm -rf "$2/deb"
  stage_sources "$source"
  cp -R "$source/packaging/deb" "$source/debian"
  quietly env -C "$source" VNPU_PREBUILT="$2" VNPU_BUILT_USING="$(built_using "$1" hook)" \
    VNPU_PLUGIN_BUILT_USING="$(built_using "$1" plugin)" DEB_BUILD_OPTIONS=noautodbgsym \
    dpkg-buildpackage --build=binary --host-arch "$1" --no-sign --no-check-builddeps
  mv "$2"/deb/*.deb "$dist/"
}

make_rpms() { # architecture build-folder
  local machine
  machine=$(machine_of "$1")
  stage_sources "$2/rpm"
  quietly env -C "$2/rpm" rpmbuild -bb --build-in-place --nodeps --target "$machine" --define "_topdir $2/rpm/top" \
    --define "prebuilt $2" --define "__strip $machine-linux-gnu-strip" --define '_buildhost localhost' \
    --define "packager $(sed -n 's/^Maintainer: //p' "$checkout/packaging/deb/control")" packaging/rpm/vnpu-runtime.spec
  mv "$2"/rpm/top/RPMS/*/*.rpm "$dist/"
}

for argument; do
  case $argument in
  amd64 | arm64) ;;
  -h | --help) usage 0 ;;
  *) usage 2 >&2 ;;
  esac
done
(($#)) || set -- amd64 arm64

install_packages build plugin release
check_versions
rm -rf "$dist"
mkdir "$dist"
for architecture; do
  build=$(portable_build_of "$architecture")
  build_portable_programs "$architecture"
  make_debs "$architecture" "$build"
  make_rpms "$architecture" "$build"
done
cd "$dist" || exit
sha256sum -- *.deb *.rpm | tee SHA256SUMS
