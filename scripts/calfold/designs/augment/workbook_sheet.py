"""Add rows and columns to a sheet of an Excel workbook, and keep all else that it holds.

The sheet's XML is edited as text (ECMA-376, part 1, 18.3). A library would write the whole workbook anew,
without the charts and the formulas' results that it does not know.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from calfold.read.columns.rows import SampleRows

_DATA = re.compile(r"(?<=<sheetData>).*(?=</sheetData>)", re.S)
_ROW = re.compile(r'<row\b(?=[^>]* r="(\d+)")([^>]*?)(?:/>|>(.*?)</row>)', re.S)
_CELL = re.compile(r'<c\b(?=[^>]* r="([A-Z]+\d+)")[^>]*?(?:/>|>.*?</c>)', re.S)
_STYLE = re.compile(r'<c\b[^>]*?( s="\d+")')
_CONTENT = re.compile(r"<(v|f|is)\b")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?(e-\d+)?", re.ASCII)
# Both are optional, and would be out of date.
_SPANS = re.compile(r' spans="[^"]*"')
_DIMENSION = re.compile(r"<dimension [^>]*/>")
# Sorting an Excel table would leave the new cells behind, and those of a protected sheet would be locked.
_OBSTACLE = re.compile(r"<(tablePart|sheetProtection)\b")


def extend_workbook(
    content: bytes, rows: SampleRows, header: int, columns: dict[str, str], added: Sequence[Sequence[str]]
) -> bytes | None:
    """Do for an .xlsx file what `extend_text` does for a text file. Only empty cells are filled."""
    cells: dict[int, dict[int, str]] = {}
    width = len(rows.table.headers)
    cells[header] = dict(enumerate(columns, width))
    for number in rows.body.row_numbers:
        cells[number] = dict(enumerate(columns.values(), width))
    last = rows.body.row_numbers[-1]
    for number, row in enumerate(added, last + 1):
        cells[number] = dict(enumerate(row))

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            member = _sheet_member(archive, rows.table.name)
            xml = _with_cells(archive.read(member).decode("utf-8"), cells, last)
            return None if xml is None else _with_member(archive, member, xml.encode("utf-8"))
    except (zipfile.BadZipFile, KeyError, UnicodeError):  # .xls, .xlsb or .ods
        return None


def _sheet_member(archive: zipfile.ZipFile, title: str) -> str:
    """Return the path in the archive of the sheet with this title, as in "runs.xlsx, sheet May"."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        if title.endswith(f", sheet {sheet.attrib['name']}"):
            attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            return posixpath.join("/xl", targets[attributes["id"]]).removeprefix("/")
    raise KeyError(title)


def _with_cells(xml: str, cells: dict[int, dict[int, str]], last: int) -> str | None:
    """Fill cells, which are given by row number and column index. Return None if that is not safe."""
    data = _DATA.search(xml)
    if data is None or _OBSTACLE.search(xml) or _ROW.sub("", data[0]).strip():
        return None
    found = {int(row[1]): row for row in _ROW.finditer(data[0])}
    if last not in found:
        return None
    last_run = _cells_of(found[last][3] or "")
    rows = {number: row[0] for number, row in found.items()}
    for number, texts in cells.items():
        attributes = _SPANS.sub("", found[number][2]) if number in found else f' r="{number}"'
        inner = (found[number][3] or "") if number in found else ""
        if _CELL.sub("", inner).strip():
            return None
        row = _cells_of(inner)
        for column, text in texts.items():
            if not _CONTENT.search(row.get(column, "")):
                like = row.get(column) or last_run.get(column, "")
                row[column] = _cell(xl_rowcol_to_cell(number - 1, column), text, like)
            elif text:
                return None
        rows[number] = f"<row{attributes}>{''.join(row[column] for column in sorted(row))}</row>"
    body = "".join(rows[number] for number in sorted(rows))
    return _DIMENSION.sub("", xml[: data.start()]) + body + xml[data.end() :]


def _cells_of(row: str) -> dict[int, str]:
    return {xl_cell_to_rowcol(cell[1])[1]: cell[0] for cell in _CELL.finditer(row)}


def _cell(place: str, text: str, like: str) -> str:
    """Write a cell in the style of another. A fraction gets no style, since one could hide its digits."""
    found = _STYLE.match(like)
    style = found[1] if found else ""
    if not text:
        return f'<c r="{place}"{style}/>'
    if not _NUMBER.fullmatch(text):
        return f'<c r="{place}"{style} t="inlineStr"><is><t>{escape(text)}</t></is></c>'
    if not float(text).is_integer():
        style = ""
    return f'<c r="{place}"{style}><v>{text}</v></c>'


def _with_member(archive: zipfile.ZipFile, name: str, content: bytes) -> bytes:
    """Copy an archive, with new content for one of its members."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        for member in archive.namelist():
            copy.writestr(member, content if member == name else archive.read(member))
    return file.getvalue()
