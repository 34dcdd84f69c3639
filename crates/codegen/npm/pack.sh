#!/usr/bin/env bash
# pack.sh PROGRAMS OUT: writes the npm package into the folder OUT. PROGRAMS has a folder for each platform,
# named as Node does, such as linux-x64, with the generator in it.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
programs=$(cd "$1" && pwd) out=$(mkdir -p "$2" && cd "$2" && pwd)
package=$(mktemp -d)
trap 'rm -rf "$package"' EXIT

cp -r "$here/package.json" "$here/bin" "$here/../../../LICENSE" "$package"
for program in "$programs"/*/nearside-codegen*; do
    install -D --mode 755 "$program" "$package/bin/${program#"$programs"/}"
done
cd "$package"
npm pkg set version="$(sed -n 's/^version = "\(.*\)"/\1/p' "$here/../../../Cargo.toml")"
npm pack --silent --pack-destination "$out"
