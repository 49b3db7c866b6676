"""Writes each of a few kernels in every way that a programmer might, and compares the speeds of those spellings.

kernels.py holds the computations and spelling.py the choices. render.py turns both into a program, and cli.py runs a
sample.
"""
