"""Real things to test against: the binary, Postgres, a proxy that can fail, and a clock that can be set."""
