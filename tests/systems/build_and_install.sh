#!/usr/bin/env bash
# What a new user does on a bare system: build, run the demo, install the package, and follow the tutorial with it.
set -euo pipefail

./dev demo 0
./dev package
apt-get install --quiet=2 --yes --reinstall --no-install-recommends ./build/freshet_*.deb \
  curl jq prometheus python3-psycopg python3-pytest
FRESHET_TEST_BUILD=/usr python3 -m pytest tests/e2e/test_tutorial.py --noconftest -o pythonpath=e2e -o addopts=
