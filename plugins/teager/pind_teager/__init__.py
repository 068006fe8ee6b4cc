"""An example plugin. This module only names things, so that finding it imports nothing heavy."""

from sklearn_pind import hookimpl


@hookimpl
def pind_stages() -> dict[str, str]:
    """Register the detector, under its class name."""
    return {"TeagerEndpointTransformer": "pind_teager.teager:TeagerEndpointTransformer"}


@hookimpl
def pind_features() -> dict[str, str]:
    """Register the feature."""
    return {"teager_energy": "pind_teager.teager:teager_energy"}


@hookimpl
def pind_methods() -> dict[str, str]:
    """Register the method."""
    return {"teager-forest": "pind_teager.teager:teager_forest"}
