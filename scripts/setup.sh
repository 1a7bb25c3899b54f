#!/usr/bin/env bash
# Install what is missing, and say nothing if all is in place. Usage: setup.sh STEP...
set -euo pipefail
cd "$(dirname "$0")/.."

TOOLS="$PWD/.tools"
PYTHON=">=3.11"
export PATH="$TOOLS/bin:$PATH"
export UV_SYSTEM_CERTS=1 # Trust what the machine trusts, such as a company proxy.

have() { command -v "$1" >/dev/null; }
say() { echo "==> $*" >&2; }
fail() {
    echo "Set-up stopped: $*" >&2
    exit 1
}

# Make the program at $2 known as $1. A script, since some programs look for their files beside a link.
expose() {
    mkdir -p "$TOOLS/bin"
    printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$2" >"$TOOLS/bin/$1"
    chmod +x "$TOOLS/bin/$1"
}

from_apt() {
    have apt-get || return 1
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=120)
    if [ "$(id -u)" != 0 ]; then
        have sudo || return 1
        apt=(sudo "${apt[@]}")
    fi
    say "Installing $1 with apt-get"
    "${apt[@]}" update || true # One broken source need not stop the install.
    "${apt[@]}" install --no-install-recommends "$1" >/dev/null
}

from_brew() {
    have brew || return 1
    say "Installing $1 with Homebrew"
    brew install "$1"
}

# Install the program $1. $2 chooses a build of it.
from_conda() {
    have micromamba || return 1
    say "Installing $1 from conda-forge into .tools"
    micromamba create --quiet --yes --prefix "$TOOLS/conda-$1" --channel conda-forge "$1${2:-}" >/dev/null &&
        expose "$1" "$TOOLS/conda-$1/bin/$1"
}

from_pip() {
    python3 -m pip --version >/dev/null 2>&1 || return 1
    say "Installing $1 into .tools"
    PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1 \
        python3 -m pip install --quiet --upgrade --target "$TOOLS/pip-$1" "$1" &&
        expose "$1" "$TOOLS/pip-$1/bin/$1"
}

need_uv() {
    # Run it rather than look for it: a version manager's shim can exist and lead nowhere.
    uv --version >/dev/null 2>&1 || from_pip uv || from_brew uv || { from_apt python3-pip && from_pip uv; } ||
        from_conda uv || fail "uv is missing. Install it (https://docs.astral.sh/uv/) and try again."
    hash -r
}

find_redis() {
    have redis-server || have valkey-server || from_apt redis-server || from_brew redis || from_conda redis-server
}

find_tesseract() {
    have tesseract || from_apt tesseract-ocr || from_brew tesseract || from_conda tesseract
}

find_ollama() {
    # The other builds on conda-forge bring gigabytes of CUDA with them.
    have ollama || from_brew ollama || from_conda ollama "=*=cpu*"
}

need_chromium() {
    have chromium && return
    local browser
    for browser in chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
        if have "$browser" && "$browser" --version >/dev/null 2>&1; then
            expose chromium "$(command -v "$browser")"
            return
        fi
    done
    # Ubuntu's package only points to a snap, which does not run in a container.
    if ! grep -qsi ubuntu /etc/os-release && from_apt chromium; then return; fi
    say "Installing Chromium with Playwright"
    .venv/bin/playwright install --with-deps --no-shell chromium ||
        fail "the browser tests need Chromium. Put chromium or google-chrome on PATH and try again."
    expose chromium "$(.venv/bin/python -c '
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.chromium.executable_path)')"
}

# Fill the environment $1 from requirements/$2.txt with the function $3, unless that has been done.
environment() {
    local venv=$1 list="requirements/$2.txt" stamp="$1/.installed-$2" wanted
    wanted=$({ pwd && cat "$list" && if [ "$venv" = .venv ]; then cat pyproject.toml; fi; } | cksum)
    if [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then return; fi
    need_uv
    say "Installing $list into $venv"
    [ -x "$venv/bin/python" ] || uv venv --quiet --clear --python "$PYTHON" "$venv"
    "$3" "$venv" "$list"
    echo "$wanted" >"$stamp"
}

locked() {
    # Compiled now, or the first start would take several times as long.
    uv pip install --quiet --python "$1" --require-hashes --compile-bytecode -r "$2"
}

locked_with_project() {
    locked "$@"
    uv pip install --quiet --python "$1" --no-deps --editable .
    uv pip check --quiet --python "$1" || fail "$2 does not match pyproject.toml. Run: make lock"
}

NO_REDIS="no Redis server could be installed. Put redis-server or valkey-server on PATH"
NO_TESSERACT="Tesseract could not be installed. Put tesseract on PATH"
for step in "$@"; do
    case $step in
    uv) need_uv ;;
    runtime | dev) environment .venv "$step" locked_with_project ;;
    peers | live) environment ".venv-$step" "$step" locked ;;
    ollama) find_ollama || fail "Ollama is missing. Install it (https://ollama.com/download) and try again." ;;
    redis) find_redis || fail "$NO_REDIS." ;;
    redis-if-possible) find_redis || say "Going on, though $NO_REDIS, or set REDIS_URL." ;;
    tesseract) find_tesseract || fail "$NO_TESSERACT." ;;
    tesseract-if-possible) find_tesseract || say "Going on, though $NO_TESSERACT to read scans and pictures." ;;
    chromium) need_chromium ;;
    curl | jq) have "$step" || from_apt "$step" || from_brew "$step" || from_conda "$step" || fail "$step is missing." ;;
    *) fail "unknown step: $step" ;;
    esac
done
