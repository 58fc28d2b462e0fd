"""Output tokens per second, wherever it is shown or sorted by."""

TPS_SQL = "1000.0 * ({output_tokens}) / ({duration_ms})"
"""`tokens_per_second` for ORDER BY. SQLite gives NULL for a division by zero."""


def tokens_per_second(*, output_tokens: int, duration_ms: int) -> float | None:
    """Give it sums: a mean of ratios would let one short answer outweigh a long one."""
    return 1000 * output_tokens / duration_ms if duration_ms else None
