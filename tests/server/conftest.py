import pytest
from support import oracle
from support.wire import Wire


@pytest.fixture
def wire(shared_daemon):
    """A connection to a daemon with default settings and no libraries."""
    wire = Wire(shared_daemon)
    wire.pipeline(*(("DROP", name) for name in wire.must("LIBRARIES")))
    yield wire
    wire.close()


@pytest.fixture
def serve(start_daemon):
    """Starts a daemon that holds oracle.records(size) as "book", and gives it with a connection."""

    def start(*flags, size=64, **options):
        daemon = start_daemon("--backend", "host", *flags, **options)
        wire = Wire(daemon)
        if password := options.get("env", {}).get("GLYPHD_PASSWORD"):
            wire.must("AUTH", password)
        wire.must("CREATE", "book", "MODEL", oracle.MODEL)
        wire.must("ADD", "book", oracle.records(size))
        return daemon, wire

    return start
