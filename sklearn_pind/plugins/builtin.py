"""The package's own stages, features, methods and readers, registered as any plugin's are."""

from .hookspecs import hookimpl


@hookimpl
def pind_readers() -> dict[str, str]:
    """Register the file formats."""
    from ..io.formats import READERS

    return READERS
