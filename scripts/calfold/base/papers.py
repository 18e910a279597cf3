"""A paper that the methods text can cite."""

from calfold.base.wording import series


class Paper:
    """A publication, given by its citation key and the fields of BibTeX."""

    def __init__(self, key: str, **fields: str) -> None:
        self.key = key
        self.fields = fields

    @property
    def authors(self) -> list[str]:
        """List the authors, each as "Surname, Initials"."""
        return self.fields["author"].split(" and ")

    def citation(self) -> str:
        """Return the short form for running text, such as "Kennard and Stone 1969"."""
        surnames = [author.partition(",")[0] for author in self.authors]
        who = series(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
        return f"{who} {self.fields['year']}"

    def reference(self) -> str:
        """Return the entry for a list of references."""
        fields = self.fields
        authors = ", ".join(self.authors).replace(", others", " et al.")
        where = " ".join(fields[key] for key in ("journal", "publisher", "note", "volume") if key in fields)
        if "pages" in fields:
            where += ", " + fields["pages"].replace("--", "–")
        entry = f"{authors} ({fields['year']}). {fields['title']}. {where}."
        if "doi" in fields:
            entry += f" https://doi.org/{fields['doi']}"
        return entry

    def bibtex(self) -> str:
        """Return the entry for a BibTeX file."""
        if "journal" in self.fields:
            kind = "article"
        elif "publisher" in self.fields:
            kind = "book"
        else:
            kind = "misc"
        entry = "@" + kind + "{" + self.key + ",\n"
        for field, value in self.fields.items():
            if field == "title":
                value = "{" + value + "}"  # a second pair of braces keeps its capitals
            entry += "  " + field + " = {" + value + "},\n"
        return entry + "}\n"
