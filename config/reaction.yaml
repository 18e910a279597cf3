# The yield of a chemical reaction: a central composite design, run in two blocks.
# Data: Myers, Montgomery and Anderson-Cook (2009), Response Surface Methodology, 3rd edition, table 7.6.
name: reaction-yield
data:
  path: reaction-runs.csv
  id: run
  responses: {Yield: "%"}
  predictors: [Time, Temp]
split: {method: none}
folds: {method: loo}
models:
  linear: {method: surface, degree: 1, block: Block}
  quadratic:
    method: surface
    degree: 2
    block: Block
    coding:
      Time: {centre: 85, step: 5}
      Temp: {centre: 175, step: 5}
optimise:
  goals:
    Yield: {goal: maximum}
