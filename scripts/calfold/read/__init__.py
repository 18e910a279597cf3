"""Files in, a `Dataset` out.

Reading has three stages: formats/ turns bytes into cells, tables/ turns cells into a table with a row for
each sample, and columns/ gives the columns their roles. cells/ holds what they all know of a single cell or
header. The modules here run those stages for a study, for new samples, and for data in memory.
"""
