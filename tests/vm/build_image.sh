#!/usr/bin/env bash
# build_image.sh PACKAGE FOLDER: makes the disk, kernel and initrd of a bare Debian VM. It needs root.
#
# The VM has no network. What the package depends on waits in apt's cache, not installed, so a dependency that
# it forgets is missing there too. What it only recommends is installed here, as that takes an emulator ten minutes.
set -euo pipefail

package=$(realpath "$1")
mkdir -p "$2"
cd "$2"

recipe=$(cat "$OLDPWD/$0" && dpkg-deb --field "$package" Depends Recommends Suggests)
[[ $recipe != "$(cat recipe 2>/dev/null)" ]] || exit 0

download="chroot \"\$1\" apt-get install --yes --quiet=2 --download-only"
rm -rf root
# shellcheck disable=SC2016 # mmdebstrap expands $1.
mmdebstrap --variant=apt --skip=cleanup/apt \
  --include=systemd-sysv,udev,dbus,curl,procps,qemu-guest-agent,linux-image-cloud-amd64 \
  --include=postgresql,git,openssh-client,ca-certificates \
  --aptopt='Acquire::Check-Valid-Until "false"' \
  --customize-hook="upload $(printf %q "$package") /tmp/freshet.deb" \
  --customize-hook="$download --install-recommends /tmp/freshet.deb" \
  --customize-hook="$download --no-install-recommends prometheus prometheus-alertmanager" \
  --customize-hook='echo etl-1 >"$1/etc/hostname"; printf "127.0.0.1 localhost etl-1\n" >"$1/etc/hosts"' \
  bookworm root
cp root/boot/vmlinuz-* kernel
cp root/boot/initrd.img-* initrd
rm -f disk
mke2fs -q -t ext4 -d root disk 4G
chmod a+r kernel initrd disk
rm -rf root
echo "$recipe" >recipe
