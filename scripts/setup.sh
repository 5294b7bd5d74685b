# shellcheck shell=bash
# Installs what is missing, for the other scripts to source. It changes nothing that is already there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/empanel

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 2; }
has() { command -v "$1" >/dev/null; }

# need COMMAND DEBIAN_PACKAGE...
need() {
  local command=$1 as_root=()
  shift
  has "$command" && return
  has apt-get || fail "$command is missing; install it (on Debian: $*)"
  if [ "$(id -u)" -ne 0 ]; then
    has sudo || fail "$command is missing; as root, run: apt-get install $*"
    as_root=(sudo)
  fi
  say "Installing $*"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

need_rust() {
  need cc build-essential
  need git git
  if ! has cargo; then
    need curl curl ca-certificates
    say "Installing Rust with rustup"
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --no-modify-path >&2
  fi
  if [ ! -d "$(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown" ]; then
    has rustup || fail "Rust's wasm32-unknown-unknown target is missing, and there is no rustup to add it"
    rustup target add wasm32-unknown-unknown >&2
  fi
  export EMPANEL_REQUIRE_WASM=1
}

need_node_packages() {
  need npm nodejs npm
  local folder
  for folder in "$root/end2end" "$root/crates/test-forges"; do
    if [ ! "$folder/node_modules/.package-lock.json" -nt "$folder/package-lock.json" ]; then
      npm ci --prefix "$folder" --no-audit --no-fund >&2
    fi
  done
}

need_gitea() {
  [ -n "${GITEA:-}" ] || has gitea && return
  # Gitea refuses to run as root, so root's copy goes where the user `nobody` can read it.
  local folder=$cache/gitea
  [ "$(id -u)" -ne 0 ] || folder=/var/cache/empanel/gitea
  [ -x "$folder/bin/gitea" ] || conda_install "$folder" gitea
  export GITEA=$folder/bin/gitea
}

need_browser() {
  [ -n "${CHROMIUM:-}" ] || has chromium-browser || has google-chrome || need chromium chromium fonts-dejavu-core
}

# need_from_conda COMMAND, which is also the package's name
need_from_conda() {
  PATH=$PATH:$cache/$1/bin
  has "$1" || conda_install "$cache/$1" "$1"
}

# need_from_npm COMMAND PACKAGE VERSION
need_from_npm() {
  local folder=$cache/$1-$3
  [ -x "$folder/node_modules/.bin/$1" ] || npm install --prefix "$folder" --no-audit --no-fund "$2@$3" >&2
  PATH=$folder/node_modules/.bin:$PATH
}

# need_from_pypi COMMAND PACKAGE VERSION
need_from_pypi() {
  local folder=$cache/$2-$3
  if [ ! -x "$folder/bin/$1" ]; then
    need python3 python3 python3-venv
    python3 -m venv "$folder" || fail "Python's venv module is missing (on Debian: python3-venv)"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: "$2==$3" >&2
  fi
  PATH=$folder/bin:$PATH
}

# conda_install FOLDER PACKAGE...
conda_install() {
  local folder=$1
  shift
  has micromamba || fail "micromamba is needed to install $*; see https://mamba.readthedocs.io"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2
}
