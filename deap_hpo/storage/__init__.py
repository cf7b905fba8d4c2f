"""Where a run is kept: in memory, or in a folder that survives a kill at any moment."""
