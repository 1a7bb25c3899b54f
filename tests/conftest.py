"""Every test runs in an environment that holds no key or endpoint of the machine's."""

import os

from hypothesis import settings

_KEPT = {"PATH", "HOME", "LANG", "TMPDIR", "TERM", "CI"}
for _name in list(os.environ):
    if _name not in _KEPT and not _name.startswith("PYTEST_"):
        del os.environ[_name]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
