#!/usr/bin/env bats
# Builds from a clone, with this machine's compiler. They are not optimised, which takes a third of the time.
load helpers

teardown() { lab_down; }

@test "cmake --install to another prefix runs the main job, with the clone gone" {
  fresh_clone prefix
  cmake -S "$CLONE" -B "$CLONE/build" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32
  cmake --build "$CLONE/build" --parallel "$(nproc)"
  lab_up
  lab cmake --install "$CLONE/build" --prefix /opt/npu
  rm -rf "$CLONE"
  prints 'ExecStart=/opt/npu/bin/vnpuctl gc' lab grep ExecStart /opt/npu/lib/systemd/system/vnpu-gc.service
  lab ln -s /opt/npu/bin/vnpu-sim /usr/local/bin/
  set_up_docker_with /opt/npu
  assert_main_job_works
}

@test "dpkg-buildpackage builds natively" {
  require dpkg-buildpackage lintian
  fresh_clone deb
  cd "$CLONE"
  cp -r packaging/deb debian
  DEB_BUILD_OPTIONS=noopt DEB_CXXFLAGS_STRIP=-g dpkg-buildpackage -b -us -uc
  lintian --allow-root --fail-on error ../*.deb
  prints_part libseccomp2 dpkg-deb --field ../vnpu-runtime_*.deb Depends
  prints_part 'vnpuctl ' debian/vnpu-runtime/usr/bin/vnpuctl --version
}

@test "rpmbuild builds natively" {
  require rpmbuild
  fresh_clone rpm
  cd "$CLONE"
  # This machine's libraries are not in rpm's database.
  rpmbuild -bb --build-in-place --nodeps --define "_topdir ${CLONE%/*}" --define 'optflags -O0' packaging/rpm/vnpu-runtime.spec
  rpm2archive - <../RPMS/*/vnpu-runtime-[0-9]*.rpm | tar -xz -C "$BATS_TEST_TMPDIR"
  prints_part 'vnpuctl ' "$BATS_TEST_TMPDIR/usr/bin/vnpuctl" --version
}
