"""A statement of use, to send to someone else."""
