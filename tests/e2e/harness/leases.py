"""Leases that end when a test says so. A short lease would also end by itself on a busy machine."""

# It is no longer, because a daemon that has just connected waits for a quarter of it before it frees a lock.
LONG_LEASE = 20


def expire_leases(sql):
    assert sql("update freshet.locks set expires_at = now() - interval '1 minute' returning load")
