//! Slurm's jobs, logs and history under other sites' settings.
