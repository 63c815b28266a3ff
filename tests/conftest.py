import os
import signal
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from derivo.cli import main
from derivo.registry import registry

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, and tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's grammars and data."""
    if "DERIVO_SHARED" not in os.environ:
        pytest.skip("DERIVO_SHARED does not name the folder of third-party grammars and data")
    return Path(os.environ["DERIVO_SHARED"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def cli():
    """Runs `derivo` in this process. An exception that would be a traceback fails the test."""

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)

    return invoke


@pytest.fixture
def install():
    """Registers plugins for the length of a test."""
    plugins = []

    def register(plugin, package="stranger"):
        registry().register(plugin, package)
        plugins.append(plugin)

    yield register
    for plugin in plugins:
        registry().unregister(plugin)
