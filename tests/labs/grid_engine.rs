//! Grid Engine under other sites' settings.
