"""Everything that knows SCOOP.

SCOOP's broker and its task protocol carry the jobs. Its launcher and worker loop are replaced, because they
listen on every interface, trust any peer, repeat long tasks and hang on a dead worker.

    driver                                              each host
    Cluster - Broker  <-- ZeroMQ in an ssh tunnel -->   worker - Pool - slots
            - Session <-- that ssh's stdin, stdout -->  (keys, data, heartbeats)
"""
