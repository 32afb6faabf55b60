"""The chip: its memories, rates, hazards and quantisation modes, and one description for each
instruction. Nothing here imports xDSL.
"""
