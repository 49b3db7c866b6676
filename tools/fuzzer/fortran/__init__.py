"""Writes Fortran programs, and compares their results with and without Sluice."""
