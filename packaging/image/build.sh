#!/bin/bash
# Builds the Helm chart's image as an OCI archive, from no base image and with no registry.
#
#   packaging/image/build.sh [OPTION...] [amd64] [arm64]    both, unless one is named
#
#   --output FILE   the archive (default: dist/vnpu-runtime-image.tar)
#   --from PREFIX   take this machine's busybox, and the programs of a build tree or an installed prefix
#
# Without --from it compiles as packaging/build.sh does, on Debian or Ubuntu for x86-64, and needs micromamba.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../../scripts/lib/common.sh"
. "$checkout/scripts/lib/install.sh"
. "$checkout/packaging/portable/programs.sh"

umask 022
output=$checkout/dist/vnpu-runtime-image.tar
name=localhost/vnpu-runtime:$version
from='' architectures=()

# The scripts in node/ use only these of busybox's commands. The host's commands stand behind them in PATH.
commands=(cat cmp cp dirname find grep head ln mkdir mktemp mv nsenter readlink rm sh sleep sync test touch)

stage_files() { # root programs-prefix busybox
  local command installed=$1/opt/vnpu-runtime
  mkdir -p "$1"/{bin,licenses} "$installed"/{bin,lib}
  cp "$3" "$1/bin/busybox"
  for command in "${commands[@]}"; do ln -s busybox "$1/bin/$command"; done
  cp -R "$checkout/packaging/image/node" "$1/"
  cp "$2"/bin/{vnpu-runtime,vnpu-hook,vnpuctl,vnpu-device-plugin} "$installed/bin/"
  cp -R "$2/lib/vnpu-runtime" "$installed/lib/"
  cp "$checkout"/{LICENSE,packaging/THIRD_PARTY_LICENSES} /usr/share/common-licenses/{GPL-2,LGPL-2.1} "$1/licenses/"
  chmod -R u=rwX,go=rX "$1"
}

# Stores standard input in the layout, and prints its descriptor.
add_blob() { # media-type
  local digest
  cat >"$work/blob"
  digest=$(sha256sum <"$work/blob")
  jq -nc --arg mediaType "application/vnd.oci.image.$1" --arg digest "sha256:${digest:0:64}" \
    --argjson size "$(stat -c %s "$work/blob")" '{$mediaType, $digest, $size}'
  mv "$work/blob" "$work/layout/blobs/sha256/${digest:0:64}"
}

# The same files give the same archive, whoever builds it and whenever.
pack() { tar -C "$1" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cf - "${@:2}"; } # directory member...

# Prints the descriptor of one architecture's image.
add_image() { # architecture root
  local sum layer config
  sum=$(pack "$2" . | sha256sum)
  layer=$(pack "$2" . | gzip -n ${from:+--fast} | add_blob layer.v1.tar+gzip)
  config=$(jq -nc --arg architecture "$1" --arg layer "sha256:${sum:0:64}" --arg version "$version" '{
    $architecture, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
    config: {Entrypoint: ["/node/vnpu-node"], Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"],
      Labels: {"org.opencontainers.image.title": "vnpu-runtime", "org.opencontainers.image.version": $version}}}' |
    add_blob config.v1+json)
  jq -nc --argjson config "$config" --argjson layer "$layer" \
    '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: [$layer]}' |
    add_blob manifest.v1+json | jq -c --arg architecture "$1" '.platform = {$architecture, os: "linux"}'
}

add_compiled_image() { # architecture
  local root=$work/$1 debian=$work/$1-busybox
  build_portable_programs "$1" >&2
  unpack_debian_packages "$1" "$debian" busybox-static >&2
  stage_files "$root" "$(portable_build_of "$1")" "$(find "$debian" -path '*/bin/busybox' -type f)"
  echo "Debian's source packages of busybox and the static libraries: $(built_using "$1" hook plugin)$(<"$debian/sources")" \
    >"$root/licenses/SOURCES"
  find "$root/opt" -type f -exec "$(machine_of "$1")-linux-gnu-strip" --strip-unneeded {} +
  add_image "$1" "$root"
}

add_prebuilt_image() {
  local architecture=arm64
  if [[ $(uname -m) == x86_64 ]]; then architecture=amd64; fi
  [[ -x $from/bin/vnpu-device-plugin ]] || die "$from has no device plugin; build with -DVNPU_DEVICE_PLUGIN=ON"
  stage_files "$work/root" "$from" "$(command -v busybox)"
  add_image $architecture "$work/root"
}

write_archive() { # file-of-descriptors
  jq -sc '{schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json", manifests: .}' "$1" |
    add_blob index.v1+json | jq -c --arg name "$name" --arg tag "$version" '{schemaVersion: 2, manifests: [
      .annotations = {"io.containerd.image.name": $name, "org.opencontainers.image.ref.name": $tag}]}' \
    >"$work/layout/index.json"
  echo '{"imageLayoutVersion": "1.0.0"}' >"$work/layout/oci-layout"
  mkdir -p "$(dirname "$output")"
  pack "$work/layout" oci-layout index.json blobs >"$output"
}

while (($#)); do
  case $1 in
  amd64 | arm64) architectures+=("$1") ;;
  --output) output=${2:-} && [[ -n $output ]] && shift ;;
  --from) from=${2:-} && [[ -n $from ]] && shift ;;
  -h | --help) usage 0 ;;
  *) false ;;
  esac || usage 2 >&2
  shift
done
[[ -z $from || ${#architectures[@]} == 0 ]] || die "--from takes the programs of this machine; name no architecture"
((${#architectures[@]})) || architectures=(amd64 arm64)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/layout/blobs/sha256"
if [[ -n $from ]]; then
  add_prebuilt_image >"$work/images"
else
  install_packages build plugin release
  for architecture in "${architectures[@]}"; do add_compiled_image "$architecture"; done >"$work/images"
fi
write_archive "$work/images"
echo "$output holds $name"
