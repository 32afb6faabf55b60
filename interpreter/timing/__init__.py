"""An estimate of a kernel's time, from its stream of calls. docs/timing.md describes the model."""

from .from_ir import estimate, record
from .profile import Profile, Span
from .recording import Recorder, Recording

__all__ = ["Profile", "Recorder", "Recording", "Span", "estimate", "record"]
