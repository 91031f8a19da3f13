"""How many rows span the recipe's kernel models. Planning a study asks too, so this imports nothing."""

EXACT_ROWS, LANDMARKS, LANDMARK_CELLS = 20_000, 3_000, 300_000_000


def landmark_count(rows: int) -> int | None:
    """None where the fit is exact."""
    return min(LANDMARKS, LANDMARK_CELLS // rows) if rows > EXACT_ROWS else None
