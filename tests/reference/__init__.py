"""Literal, dense versions of the formulas, which the fast paths must agree with."""
