//! Which queues are mine, and what is free in them, on stand-ins.
