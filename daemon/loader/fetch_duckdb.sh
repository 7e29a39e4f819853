#!/usr/bin/env bash
# fetch_duckdb.sh FOLDER: puts libduckdb.so, duckdb.h and the extensions there, unless they are there already.
# This is the one place that pins DuckDB's version.
set -euo pipefail

readonly version=1.5.5 npm_release=r.5
readonly header_sum=48e716b9ce96ca8fead9cb35693fdc0343ac0fc1f6e7db5561fa0f44b674153d
case $(uname -m) in
  x86_64)
    readonly npm_arch=x64 platform=linux_amd64
    readonly library_sum=fc23f12e376c47be520f75221288281906e7942e8fd6f6ce4849198ba60d0405
    readonly -A extension_sums=(
      [azure]=fd7620dbc98c4ecc32f64c223e0a9401fd2512736a3518017921b528b8115b30
      [ducklake]=e51bf9e8d933d0e83780ae096455501b542cf962569a2ce5613532d702c08302
      [httpfs]=887c392b1e49128d11667c81e3698d8b00dfdeb456771acf66d05a0f74f7b7d8
      [postgres_scanner]=b1ced4cfc6311313e117c2afb3eac76508718778dde0716421503c7dbfb5605c
    )
    ;;
  aarch64)
    readonly npm_arch=arm64 platform=linux_arm64
    readonly library_sum=d00d007f3f7ca1f2896a5e4b89c2ce141bf0508506a9d6d56f9598b8e59d074e
    readonly -A extension_sums=(
      [azure]=34128d7467f843d10a67bf336d1ceb7a11bb5dd7ba135d6bff52887f6f82f632
      [ducklake]=d0b57c8e261b89a1ae367c7224f0857cfde72ab6cf2609f188e0de9b897b1088
      [httpfs]=eba6e263e395a83966090f1f11ade63630b1b21422f0f2813858d179d42ea1e9
      [postgres_scanner]=e2469cce1e855e8c842a1487dd8168cf27904c03baaf1f2c227529403315d819
    )
    ;;
  *) echo "DuckDB has no build for $(uname -m); give -DDuckDB_ROOT=, or -DFRESHET_LOADER=OFF" >&2 && exit 1 ;;
esac

mkdir -p "$1"
folder=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

is_whole() { sha256sum --check --status <<<"$2  $1" 2>/dev/null; }

# provide FILE SUM COMMAND...: the command leaves a file of that name in the current folder.
provide() {
  is_whole "$folder/$1" "$2" && return
  echo "fetching $1"
  "${@:3}"
  is_whole "${1##*/}" "$2" || { echo "$1 does not have the SHA-256 sum that it should" >&2 && exit 1; }
  install -D --mode=644 "${1##*/}" "$folder/$1"
}

download() { python3 -m pip download --quiet --disable-pip-version-check --no-deps "$@"; }

fetch_library() {
  tar --extract --strip-components=1 package/libduckdb.so \
    --file "$(npm pack --silent "@duckdb/node-bindings-linux-$npm_arch@$version-$npm_release")"
}

fetch_header() {
  download --no-binary duckdb "duckdb==$version"
  tar --extract --strip-components=5 --file "duckdb-$version.tar.gz" "duckdb-$version/external/duckdb/src/include/duckdb.h"
}

# From DuckDB itself; or, where that is out of reach, from a wheel that holds the same signed file.
fetch_extension() {
  timeout 120 python3 - "$folder/libduckdb.so" "set extension_directory = '$scratch/from'; set http_retries = 0; install $1" <<'PYTHON' ||
import ctypes, sys
duckdb, database, connection = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_void_p()
duckdb.duckdb_open(None, ctypes.byref(database))
duckdb.duckdb_connect(database, ctypes.byref(connection))
sys.exit(duckdb.duckdb_query(connection, sys.argv[2].encode(), None))
PYTHON
    { download "duckdb-extension-${1/_/-}==$version" && python3 -m zipfile --extract "duckdb_extension_$1"-*.whl from; }
  find from -name "$1.duckdb_extension" -exec mv {} . ';'
}

provide libduckdb.so "$library_sum" fetch_library
provide duckdb.h $header_sum fetch_header
for name in "${!extension_sums[@]}"; do
  provide "extensions/v$version/$platform/$name.duckdb_extension" "${extension_sums[$name]}" fetch_extension "$name"
done
