import csv
import json
from base64 import b64decode
from html.parser import HTMLParser
from importlib.metadata import version

import networkx as nx
import pytest

import routing
from routing.files import write_rows

pytestmark = pytest.mark.filterwarnings("error")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_folder_holds_the_tables_and_a_page_with_every_figure(stochroute, tmp_path):
    arguments = "compare fig1 --learners pursuit,lri,ucb --runs 3 --jobs 1 --json --out"
    document = json.loads(stochroute(*arguments.split(), tmp_path).stdout)
    runs, summary = read_rows(tmp_path / "runs.csv"), read_rows(tmp_path / "summary.csv")
    for row, written in zip(document["rows"], summary, strict=True):
        trips = [int(run["trips"]) for run in runs if run["learner"] == row["learner"]]
        assert len(trips) == 3
        assert row["trips"] == float(written["trips"]) == pytest.approx(sum(trips) / 3)

    page = Page((tmp_path / "report.html").read_text("utf-8"))
    embedded = {b64decode(link.removeprefix("data:image/png;base64,")) for link in page.links}
    assert embedded == {file.read_bytes() for file in tmp_path.glob("*.png")}
    assert len(embedded) == 5
    assert f"stochroute {arguments} {tmp_path} --seed {document['seed']}" in page.text
    assert f"stochroute {version('stochroute')}" in page.text


def test_names_stay_text_everywhere(tmp_path):
    source, middle, target = "=1+1", r"$\frac$ {{ 7 * 7 }}", "<script>alert(1)</script>\x1b[2J"
    graph = nx.DiGraph(name="</title><iframe>")
    nx.add_path(graph, [source, middle, target], weight=routing.uniform(1, 2))
    learners = {r"@<b>$\x$": "lri"}
    comparison = routing.compare(graph, source, target, learners=learners, runs=1, out=tmp_path)

    whole = Page((tmp_path / "report.html").read_text("utf-8"))
    assert middle in whole.text
    for page in (whole, Page(comparison._repr_html_())):
        assert not page.tags & {"script", "iframe", "b"}
        assert r"<script>alert(1)</script>\x1b[2J" in page.text
    [run] = read_rows(tmp_path / "runs.csv")
    assert (run["source"], run["learner"], run["path"][:5]) == ("'=1+1", r"'@<b>$\x$", "'=1+1")


def test_the_pages_python_call_repeats_the_comparison(tmp_path):
    graph = routing.load("fig1")
    job = {"learners": ["lri"], "rates": [0.1], "pairs": 2, "runs": 2, "tolerance": 0.01}
    comparison = routing.compare(graph, **job, jobs=1, out=tmp_path)
    text = Page((tmp_path / "report.html").read_text("utf-8")).text
    call = text[text.index("routing.compare(") :].splitlines()[0]
    assert eval(f"{call[:-1]}, jobs=1)", {"routing": routing, "graph": graph}) == comparison


def test_a_trip_of_no_hops_has_a_report(tmp_path):
    comparison = routing.compare(routing.load("fig1"), "1", "1", runs=2, jobs=1, out=tmp_path)
    assert {(row.within_tolerance, row.trips) for row in comparison.rows} == {(1, 0)}
    assert len(Page((tmp_path / "report.html").read_text("utf-8")).links) == 4


def test_rows_keep_numbers_as_numbers_and_text_as_text(tmp_path):
    row = {"=name": "-x", "number": -1e-9, "none": None, "nan": float("nan"), "text": "é\r,"}
    write_rows(tmp_path / "rows.csv", [row])
    assert read_rows(tmp_path / "rows.csv") == [
        {"'=name": "'-x", "number": "-1e-09", "none": "", "nan": "", "text": "é\r,"}
    ]
