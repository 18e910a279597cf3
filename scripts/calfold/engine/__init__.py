"""The numerical core: arrays in, arrays out.

Shapes use the same letters throughout:

    n  rows (samples)        A  components          F  folds
    p  columns (predictors)  L  penalties           h  held-out rows
    m  responses             r  principal axes

X holds the rows as given, and Z the centred rows. A fold is the array of the rows that it holds out.

Start with `pls`, `pcr`, `ridge` or `least_squares`, which each offer `fit` and `cross_validate`. `kernels`,
`kriging`, `posterior`, `intervals`, `local`, `scores` and `stacking` serve the other methods. The remaining
files let folds share their work, as docs/engine.md describes.
"""
