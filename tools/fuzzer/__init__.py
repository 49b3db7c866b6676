"""A differential fuzzer for Sluice.

generate  a seed -> a Program, through a Builder and the motifs
render    a Program -> C
run       C -> what each mode's build printed, and which passes fired
shrink    a failing Program -> a small one that fails the same way
"""
