"""A compiler, verifier and simulator for the cube path of the Ascend 950."""
