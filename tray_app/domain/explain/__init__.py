"""Why a turn, a session or a range cost what it did."""
