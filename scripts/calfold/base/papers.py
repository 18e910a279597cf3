"""A paper that the methods text can cite."""

from calfold.base.wording import series


class Paper:
    def __init__(self, key: str, **fields: str) -> None:
        """Under its citation key, with the fields of BibTeX."""
        self.key, self.fields = key, fields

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
