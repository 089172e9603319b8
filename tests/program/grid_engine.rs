//! Grid Engine, on stand-ins.
