//! Which queues are mine, and what is free in them, on real servers.
