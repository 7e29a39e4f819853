#!/usr/bin/env bash
# in_chroot.sh SUITE FOLDER COMMAND...: runs the command in a copy of this checkout, on that release of a bare
# Debian. The system stays in FOLDER for the next time. It needs root, and its own mount namespace.
set -euo pipefail

root=$(realpath --canonicalize-missing "$2")

if [[ ! -e $root/is-complete ]]; then
  rm -rf --one-file-system "$root"
  mkdir -p "$root"
  # The host may trust a certificate authority of its own, as behind a company's proxy. No package starts a server.
  # shellcheck disable=SC2016 # mmdebstrap expands $1.
  mmdebstrap --quiet --variant=apt --include=ca-certificates --dpkgopt=force-unsafe-io \
    --aptopt='Acquire::Check-Valid-Until "false"' \
    --setup-hook='mkdir -p "$1/usr/local/share" && cp -r /usr/local/share/ca-certificates "$1/usr/local/share/"' \
    "$1" "$root"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  mkdir "$root/freshet"
  touch "$root/is-complete"
fi

git ls-files -z --cached --others --exclude-standard |
  rsync --archive --from0 --files-from=- --ignore-missing-args . "$root/freshet"
cp /etc/hosts /etc/resolv.conf "$root/etc/"
mount --bind "$root" "$root"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
exec chroot "$root" env --chdir=/freshet HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:3}"
