# Fat in chopped meat from near-infrared spectra, recorded on a Tecator Infratec (see tecator-permission.txt).
name: meat-fat
data:
  path: tecator.csv
  id: sample
  axis_unit: nm
  responses: {fat: "%"}
split: {method: tail, size: 43}
folds: {method: venetian, k: 5}
models:
  auto: {method: auto}
  pls:
    method: pls
    max_components: 20
    preprocessing:
      - []
      - [snv]
      - [msc, {savgol: {window: 11, order: 2, derivative: 1}}]
