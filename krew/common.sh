# shellcheck shell=bash
# What krew/package and krew/manifest share.

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
  echo "error: $*" >&2
  exit 2
}

# A string of [workspace.package] in Cargo.toml, or nothing.
setting() {
  sed -n "/^\[workspace\.package\]/,/^\[/ s/^$1 *= *\"\([^\"]*\)\".*/\1/p" "$root/Cargo.toml"
}

version=$(setting version)
[ -n "$version" ] || die "$root/Cargo.toml has no version in [workspace.package]"

# The one setting that says where releases are published.
repository=${KUBECTL_CAPI_REPOSITORY:-}
repository=${repository%/}
repository=${repository%.git}
[[ $repository =~ ^(https?://[A-Za-z0-9._~:/%+-]+)?$ ]] || die "KUBECTL_CAPI_REPOSITORY is not a plain http or https URL"

program_on() {
  if [ "$1" = windows ]; then echo kubectl-capi.exe; else echo kubectl-capi; fi
}
