"""The papers that the methods text cites."""

import tomllib
from dataclasses import dataclass

from calfold.report.templating import TEMPLATES
from calfold.report.wording import series


@dataclass(frozen=True)
class Paper:
    key: str
    fields: dict[str, str]  # BibTeX's

    @property
    def authors(self) -> list[str]:
        return self.fields["author"].split(" and ")

    def citation(self) -> str:
        names = [author.partition(",")[0] for author in self.authors]
        return f"{series(names) if len(names) < 3 else f'{names[0]} et al.'} {self.fields['year']}"

    def reference(self) -> str:
        fields, authors = self.fields, ", ".join(self.authors).replace(", others", " et al.")
        where = " ".join(fields[key] for key in ("journal", "publisher", "note", "volume") if key in fields)
        pages = f", {fields['pages'].replace('--', '–')}" if "pages" in fields else ""
        doi = f" https://doi.org/{fields['doi']}" if "doi" in fields else ""
        return f"{authors} ({fields['year']}). {fields['title']}. {where}{pages}.{doi}"

    def bibtex(self) -> str:
        kind = "article" if "journal" in self.fields else "book" if "publisher" in self.fields else "misc"
        fields = self.fields | {"title": f"{{{self.fields['title']}}}"}  # braces keep its capitals
        return f"@{kind}{{{self.key},\n" + "".join(f"  {k} = {{{v}}},\n" for k, v in fields.items()) + "}\n"


def load_papers() -> dict[str, Paper]:
    entries = tomllib.loads((TEMPLATES / "papers.toml").read_text(encoding="utf-8"))
    return {key: Paper(key, fields) for key, fields in entries.items()}
