"""The largest input that calfold takes. Each limit is well above real use; docs/data.md lists them."""

MAX_CANDIDATES = 10_000  # settings of one model
MAX_BY_VALUES = 100  # of the column under data.by

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_VALUES = 100_000  # with every alias written out
MAX_CONFIG_DEPTH = 30

MAX_TEXT_BYTES = 4_000_000_000
MAX_ENCODING_BYTES = 32_000_000  # that chardet sees: a bound keeps the memory of `predict` flat
MAX_LINE_CHARACTERS = 10_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 200_000_000  # 1.6 GB as a matrix
MAX_TEXT_CELLS = 20_000_000  # in the columns that are not predictors

MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked
MAX_SHEET_CELLS = 20_000_000
MAX_SPECTRUM_BYTES = 200_000_000  # one instrument file
