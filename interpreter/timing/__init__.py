"""An estimate of a kernel's time, from its stream of calls. docs/timing.md describes the model.

`from_ir` is imported by name, since it loads xDSL and a `.asc` program needs none.
"""

from .chip import Chip
from .profile import Activity, Profile
from .recording import Recorder, Recording
from .sequence import LauncherProfile

__all__ = ["Activity", "Chip", "LauncherProfile", "Profile", "Recorder", "Recording"]
