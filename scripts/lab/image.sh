#!/bin/bash
# The test image, localhost/npu:lab: busybox, the host's C library, npu-demo and both CANN layouts. No driver.
#
#   image.sh rootfs    print the path of its files inside the lab
#   image.sh archive   print the path of an archive that docker, ctr and podman load
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"
image=/run/lab/image
simulator=/usr/local/lib/vnpu-sim
toolkit=/usr/local/Ascend/ascend-toolkit

# The system libraries of everything that will run in a container, the driver's files included.
system_libraries() {
  local libc name
  libc=$(ldd /bin/sh | awk '$1 ~ /^libc\.so/ { print $3 }')
  for name in libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1; do echo "${libc%/*}/$name"; done
  { find "$simulator" -type f -exec ldd {} + || true; ldd /bin/sh "$(command -v busybox)" || true; } 2>/dev/null |
    grep -oP '/\S+(?= \(0x)' | grep -v '^/usr/local/'
}

add_busybox() { # rootfs
  mkdir -p "$1"/{bin,etc,root,usr/local/bin}
  mkdir -m 1777 "$1/tmp"
  cp "$(command -v busybox)" "$1/bin/"
  "$1/bin/busybox" --install "$1/bin"
  printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/tmp:/bin/sh >"$1/etc/passwd"
  printf '%s\n' root:x:0: user:x:1000: >"$1/etc/group"
}

# What a container was given, in a form that tests can compare.
add_probes() { # rootfs
  cat >"$1/usr/local/bin/list-npus" <<'SCRIPT'
#!/bin/sh
ls /dev | sed -n 's/^davinci\([0-9]*\)$/\1/p' | sort -n | xargs -r
SCRIPT
  chmod +x "$1/usr/local/bin/list-npus"
}

add_workload() { # rootfs
  local version
  [[ -e $simulator/npu-demo ]] || return 0
  cp "$simulator/npu-demo" "$1/usr/local/bin/"
  for version in 8.5 9.2; do
    mkdir -p "$1$toolkit/$version"
    cp -R "$simulator/cann-$version" "$1$toolkit/$version/lib64"
  done
  ln -s 8.5 "$1$toolkit/latest"
}

make_rootfs() {
  [[ ! -d $image/rootfs ]] || return 0
  add_busybox "$image/new"
  system_libraries | sort -u | xargs cp -L --parents -t "$image/new"
  add_probes "$image/new"
  add_workload "$image/new"
  mv "$image/new" "$image/rootfs"
}

architecture() {
  case $(uname -m) in
  x86_64) echo amd64 ;;
  aarch64) echo arm64 ;;
  *) uname -m ;;
  esac
}

# The default command waits for a signal, so the image also serves as a pod's sandbox.
make_archive() {
  [[ ! -e $image/image.tar ]] || return 0
  cd "$image"
  tar -C rootfs -cf layer.tar .
  jq -n --arg architecture "$(architecture)" --arg sum "$(sha256sum layer.tar)" --arg toolkit "$toolkit" '{
    architecture: $architecture, os: "linux", rootfs: {type: "layers", diff_ids: ["sha256:" + $sum[:64]]},
    config: {Env: ["PATH=/usr/local/bin:/bin", "LD_LIBRARY_PATH=\($toolkit)/latest/lib64"],
             Cmd: ["sh", "-c", "trap exit TERM; sleep inf & wait"]}}' >config.json
  echo '[{"Config": "config.json", "RepoTags": ["localhost/npu:lab"], "Layers": ["layer.tar"]}]' >manifest.json
  tar --remove-files -cf image.tar manifest.json config.json layer.tar
}

case ${1:-} in
rootfs)
  make_rootfs
  echo "$image/rootfs"
  ;;
archive)
  make_rootfs
  make_archive
  echo "$image/image.tar"
  ;;
*) usage ;;
esac
