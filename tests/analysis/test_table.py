import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from semail_jax.analysis.table import Mean, Number, Table

TEXT = st.text("ab1_*`|\\[]()<>&;#~!$=+-@'\", \n", max_size=12)


@given(TEXT)
@example("_a_ __b__ a_b `c` [d](e) <b> &amp; \\| ~~f~~ *g*")
def test_text_stays_text_in_markdown(text):
    markdown = Table([{"Name": name, "Next": "end"} for name in ("first", text)]).to_markdown()
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    *_, cell, after = (token.children for token in tokens if token.type == "inline")
    assert {part.type for part in cell} <= {"text"}
    assert "".join(part.content for part in cell).split() == text.split()
    assert after[0].content == "end"


@given(TEXT)
@example("=1+1")
@example("\t@a")
def test_text_stays_text_in_a_spreadsheet(text):
    (row,) = csv.DictReader(io.StringIO(Table([{"Name": text, "n": Number(-1)}]).to_csv()))
    assert row["Name"] in (text, f"'{text}")
    assert not row["Name"].lstrip().startswith(("=", "+", "-", "@"))
    assert row["n"] == "-1"


def test_markdown_rounds_and_drops_empty_columns_and_csv_does_neither():
    table = Table([{"Task": "a_b", "Score": Mean(1234.56, 0.25, 1), "None": Number(None)}])
    assert table.to_markdown() == "| Task | Score |\n| --- | ---: |\n| a_b | 1,234.6 ± 0.2 |\n"
    assert table.to_csv().splitlines() == ["Task,Score,Score spread,None", "a_b,1234.56,0.25,"]
