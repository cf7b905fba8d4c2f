"""Where tasks run: in this process, in a pool of child processes, or on the hosts of a SCOOP cluster."""
