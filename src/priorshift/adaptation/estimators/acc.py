"""Adjusted classify and count (Forman, 2005), which is BBSE under its name in quantification."""

from priorshift.adaptation.estimators.bbse import estimate

__all__ = ["estimate"]
TITLE = "ACC"
NEEDS = ("held_out",)
