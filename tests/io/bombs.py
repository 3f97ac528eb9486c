"""Small files that unpack to far more than the memory that the tests allow."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

LINES = (b"a" * 999 + b"\n") * 8_000
GROWS = "unpacks to more than"
OUT_OF_MEMORY = "in the limit of 250,000,000 bytes of memory"


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(table, **options):
    pq.write_table(pa.table(table), file := io.BytesIO(), compression="zstd", **options)
    return file.getvalue()


def xlsx(rows, shared):
    """Return a workbook with the header "text", whose shared string 1 is `shared`."""
    openpyxl.Workbook().save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = '<row><c t="s"><v>0</v></c></row>'
    sheet = f"<worksheet><sheetData>{header}{rows}</sheetData></worksheet>"
    strings = f"<sst><si><t>text</t></si><si><t>{shared}</t></si></sst>"
    return zipped(members | {"xl/worksheets/sheet1.xml": sheet, "xl/sharedStrings.xml": strings})


def ods(post, repeats):
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">'
        f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        "</table:table-row>"
        for text, count in [("text", 1), (post, repeats)]
    )
    content = f'<office:spreadsheet><table:table table:name="a">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content + "</office:spreadsheet>",
        }
    )


def repeated(post, count, *, in_one_row=False, as_dictionary=False):
    """Return Parquet that stores a post once."""
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), count), [post])
    column = pa.ListArray.from_arrays([0, count], column) if in_one_row else column
    return parquet({"text": column}, store_schema=as_dictionary)


def bombs():
    """Return each file's name, its content, and what its refusal says."""
    sparse = {"text": {"0": "a"}} | {f"c{n}": {str(n): 1} for n in range(50_000)}
    objects = pa.StructArray.from_arrays([pa.repeat(True, 2_000_000)], ["a"])
    far = '<row r="1000000"><c r="CA1000000"><v>1</v></c></row>'
    return {
        # Compressed streams may follow one another.
        "a.txt.bz2": (bz2.compress(LINES[:800_000]) * 2_500, GROWS),
        "a.txt.xz": (lzma.compress(LINES, preset=1) * 250, GROWS),
        "a.txt.zst": (pa.compress(LINES, "zstd", asbytes=True) * 250, GROWS),
        "a.json.gz": (gzip.compress(b"[" * 8_000_000) * 20, GROWS),
        "a.parquet.gz": (gzip.compress(b"\0" * 8_000_000) * 20, GROWS),
        "line.txt.gz": (gzip.compress(b"a" * 8_000_000) * 500, "32,000,000 characters in line 1"),
        "a.zip": (zipped({"a.txt": (b"a" * 99_999 + b"\n") * 500}), GROWS),
        "bzip2.zip": (zipped({"a.txt": "a"}, zipfile.ZIP_BZIP2), "Unpack it"),
        "posts.parquet": (repeated("a" * 900_000, 10_000), GROWS),
        "rows.parquet": (repeated("a", 20_000_000), GROWS),
        # It is past two limits, and the allocator decides which is met first.
        "value.parquet": (repeated("a" * 40_000_000, 100), f"(limit is 1,000,000|{GROWS})"),
        "list.parquet": (repeated("a" * 900_000, 3_000, in_one_row=True), GROWS),
        "category.parquet": (repeated("a" * 900_000, 3_000, as_dictionary=True), GROWS),
        "nested.parquet": (
            repeated("a" * 900_000, 3_000, in_one_row=True, as_dictionary=True),
            GROWS,
        ),
        "objects.parquet": (
            parquet({"text": pa.ListArray.from_arrays([0, len(objects)], objects)}),
            GROWS,
        ),
        "packed.xlsx": (xlsx("", "a" * 50_000_000), GROWS),
        "shared.xlsx": (
            xlsx('<row><c t="s"><v>1</v></c></row>' * 9_000, "a" * 900_000),
            OUT_OF_MEMORY,
        ),
        "far.xlsx": (xlsx(far, "a"), OUT_OF_MEMORY),
        "repeated.ods": (ods("a" * 900_000, 9_000), OUT_OF_MEMORY),
        "deep.json": (b"[" * 5_000_000, "100 levels"),
        "deep.jsonl": (b'{"text": "a"}\n' + b'{"a":' * 1_000_000, "100 levels"),
        "sparse.json": (json.dumps(sparse).encode(), "2,000 columns"),
        "post.csv": (b"text\n" + b"a" * 1_000_001, "1,000,000"),
    }
