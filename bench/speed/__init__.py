"""Times each feature through the interfaces that users call, beside a baseline."""

import os

# The first two would hold BLAS back, and NumPy reads them as it loads. With the last, a checkout
# would compile its source at every start, which an installed package never does.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
