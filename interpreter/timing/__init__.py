"""An estimate of a kernel's time, from its stream of calls. docs/timing.md describes the model."""

from .chip import Chip
from .from_ir import estimate, record
from .profile import Activity, Profile
from .recording import Recorder, Recording

__all__ = ["Activity", "Chip", "Profile", "Recorder", "Recording", "estimate", "record"]
