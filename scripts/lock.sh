#!/usr/bin/env bash
# Write the locks in requirements/: versions and hashes for every platform, and no registry address.
set -euo pipefail
cd "$(dirname "$0")/.."
export UV_SYSTEM_CERTS=1

compile() {
    uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
        --custom-compile-command "make lock" "$@"
}

compile pyproject.toml -o requirements/runtime.txt "$@"
compile pyproject.toml --group dev --constraints requirements/runtime.txt -o requirements/dev.txt "$@"
compile requirements/peers.in -o requirements/peers.txt "$@"
compile requirements/live.in -o requirements/live.txt "$@"
