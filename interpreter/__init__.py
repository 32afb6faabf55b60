"""The machine, and the two things that drive it: IR and compiled `.asc`."""
