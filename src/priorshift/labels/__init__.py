"""Labels of some of a target's rows: the sheet that asks for them, and the checks that they must pass."""
