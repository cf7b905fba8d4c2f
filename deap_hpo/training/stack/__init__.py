"""Trains many plain dense networks at once, as one compiled program. For JAX.

One small network leaves a card almost idle, and compiling it takes longer than training it. So networks are
padded to a common form, and their widths, activations and update rules become run-time values. Each still
gets the batches, random numbers and updates that it would get alone.

Wang et al., "Horizontally Fused Training Array", MLSys 2021, fuse networks of equal shape in this way.

blueprint.py reads a Keras model, program.py does the arithmetic, and members.py carries variables between
the two.
"""
