"""See what a run did: as OpenTelemetry spans, or as one HTML page."""

from .page import save_page
from .spans import traced

__all__ = ["save_page", "traced"]
