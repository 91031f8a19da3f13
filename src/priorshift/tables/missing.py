"""The ways in which people and programs mark a missing value."""

# In lower case.
MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-", "--", "–", "—", ".", "\\n")
# pandas reads these as missing, so a file and its data frame agree only if they count as an empty cell.
BLANK_CATEGORIES = frozenset(["NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"])
