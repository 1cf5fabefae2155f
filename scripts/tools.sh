# shellcheck shell=bash
# Sourced by the other scripts. Installs programs into the ignored folder .tools.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export CHECKPOINT_DISABLE=1

fail() {
  echo "$1" >&2
  exit 1
}

command -v cargo >/dev/null || fail "Rust is missing. Install it from https://rustup.rs and run this again."

# conda_install FOLDER ADVICE PACKAGE...: installs from conda-forge, unless the folder holds exactly these already.
conda_install() {
  local folder=$PWD/.tools/$1 advice=$2 installer
  shift 2
  [ "$(cat "$folder/.packages" 2>/dev/null)" = "$*" ] && return
  installer=$(command -v micromamba || command -v mamba || command -v conda) || fail "$advice"
  echo "Installing $* from conda-forge into $folder" >&2
  rm -rf "$folder"
  "$installer" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$folder/.packages"
}

install_test_tools() {
  local advice="The tests need micromamba, mamba or conda. Install one from https://conda-forge.org/download/"
  conda_install test "$advice" opentofu terraform terraform-provider-oci=8.3.0 kubernetes-client openssl python=3.11 pip
  conda_install terraform-1.5 "$advice" terraform=1.5.7
  conda_install terraform-1.13 "$advice" terraform=1.13.5
  conda_install pipelines "$advice" terragrunt=1.0.6 make
  PATH=$PWD/.tools/test/bin:$PATH
}

# python_install NAME REQUIREMENTS: each set of packages gets an environment of its own, as their pins conflict.
python_install() {
  local folder=.tools/python/$1
  [ -x "$folder/bin/python" ] && cmp -s "$2" "$folder/requirements.txt" && return
  echo "Installing $2 into $folder" >&2
  rm -rf "$folder"
  .tools/test/bin/python -m venv "$folder"
  "$folder/bin/pip" install --quiet --no-compile --requirement "$2"
  cp "$2" "$folder/requirements.txt"
}

# The vendors' SDKs, which check the sandbox.
install_vendor_sdks() {
  local requirements
  for requirements in crates/flotilla/tests/*/requirements.txt; do
    [ -f "$requirements" ] || continue
    python_install "$(basename "$(dirname "$requirements")")" "$requirements"
  done
}
