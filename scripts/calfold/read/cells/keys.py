"""How messages name the setting that settles a doubt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Keys:
    """The names of the settings for reading a file, as the user would write them.

    `keys.header_row` is data.header_row in a study, and --header-row on the command line.
    """

    prefix: str
    sheet_prefix: str = ""  # a prediction file has its own sheet, and shares the other keys

    def __getattr__(self, name: str) -> str:
        prefix = self.prefix
        if name == "sheet" and self.sheet_prefix:
            prefix = self.sheet_prefix
        if prefix == "--":
            return prefix + name.replace("_", "-")
        return prefix + name


DATA = Keys("data.")
REFERENCES = Keys("data.references.")
PREDICTION_FILE = Keys("data.", "split.")
OPTIONS = Keys("--")
