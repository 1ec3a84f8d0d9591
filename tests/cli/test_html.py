"""The page that `check --html` writes, as headless Chromium shows it."""

import os
import re

import pytest
from onnx import TensorProto, helper

from browser import PROGRAM, Browser
from support import EXAMPLE, check, run

TRAFFIC = EXAMPLE.with_name("generated_traffic.csv")
GEARED = ["--dims", "batch=1", "--traffic", TRAFFIC, "--columns", "height,width", "-k", "4"]
NAMES = "#nodes tbody td:first-child"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if PROGRAM is None and not os.environ.get("SHAPEWRIGHT_NEEDS_BROWSER"):
        pytest.skip("Chromium is not installed")
    assert PROGRAM, "Chromium is not installed"
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def show(browser, tmp_path):
    """Checks a model, opens its page, and gives the JSON of the same run."""
    page = tmp_path / "report.html"

    def check_and_open(model, *flags, status=0, width=1200):
        result = check(model, *flags, "--html", page, status=status).json
        assert not re.search(r'="-?(nan|inf)', page.read_text(encoding="utf-8"))
        browser.open(page, width)
        return result

    yield check_and_open
    assert [e["request"]["url"] for e in browser.seen("Network.requestWillBeSent")] == [
        page.as_uri()
    ]
    assert browser.seen("Runtime.exceptionThrown") == []


def chain(names, op="Relu", tensor="x", dim="seq"):
    """One node for each name, in a row."""
    links = [tensor, *(f"{tensor}{i}" for i in range(len(names)))]
    nodes = [helper.make_node(op, [links[i]], [links[i + 1]], name) for i, name in enumerate(names)]
    ends = [[helper.make_tensor_value_info(links[i], TensorProto.FLOAT, [1, dim])] for i in (0, -1)]
    graph = helper.make_graph(nodes, "chain", *ends)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


def test_the_page_shows_what_the_json_says(browser, show):
    result = show(EXAMPLE, *GEARED)
    assert browser.seen("Log.entryAdded") == []
    assert " ".join(browser.texts("nav a")) == "Findings Convert Sizes Gears Padding Memory Nodes"
    findings = browser.evaluate("document.getElementById('findings').textContent")
    assert all(diagnostic["message"] in findings for diagnostic in result["diagnostics"])
    assert browser.texts("#convert pre")[0].replace("'", "").split() == result["atc"]
    assert "height % 32 is 0 or 25..31" in browser.texts("#sizes code")
    gears = ["x".join(map(str, gear)) for gear in result["gears"]]
    assert browser.texts("#gears td:first-child") == gears
    assert browser.texts("#gears figure:first-of-type circle.gear") == [f"gear {g}" for g in gears]
    verdicts = [output["verdict"] for output in result["padding"]["outputs"].values()]
    assert browser.texts("#padding .badge") == verdicts
    assert browser.texts(NAMES) == [placement["node"] for placement in result["placement"]]
    assert browser.texts("figcaption")[:2] == ["Requests by height and width", "Waste against K"]
    assert browser.texts("figcaption")[2].startswith("Memory over time")
    assert "estimate" in browser.texts("#memory h2")[0]
    assert "modelled" in browser.texts("#nodes h2")[0]


@pytest.mark.parametrize(
    "sizes", [[5], [1, 2, 2, 3], list(range(100, 900, 3)), [*range(1, 200), 50_000], [0, 7, 9000]]
)
def test_the_histogram_holds_every_request(browser, show, model_file, tmp_path, sizes):
    log = tmp_path / "log.txt"
    log.write_text("\n".join(map(str, sizes)))
    show(model_file(chain(["a"])), "--traffic", log, "--columns", "seq", "--range", "seq=0..")
    tips = browser.evaluate("[...document.querySelectorAll('#gears rect')].map(e => e.textContent)")
    assert sum(int(re.search(r": (\d+) request", tip)[1]) for tip in tips) == len(sizes)


def test_a_gear_is_drawn_at_its_size_on_the_axis(browser, show, model_file, tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("100\n150\n200\n200\n350\n400\n")
    show(model_file(chain(["a"])), "--traffic", log, "--columns", "seq", "-k", "2")
    lines, ticks = browser.evaluate("""{
        const all = (selector) => [...document.querySelectorAll("#gears figure " + selector)];
        const ticks = all("text:not([class])").filter((e) => /^[24]00$/.test(e.textContent));
        [all("line.gear").map((e) => e.getAttribute("x1")), ticks.map((e) => e.getAttribute("x"))]
    }""")
    assert len(lines) == 2
    assert sorted(lines) == sorted(ticks)


def test_the_top_gear_keeps_its_label_among_close_gears(model_file, tmp_path):
    log, page = tmp_path / "log.txt", tmp_path / "report.html"
    log.write_text("1\n500\n501\n502\n503\n")
    check(model_file(chain(["a"])), "--traffic", log, "--columns", "seq", "--html", page, status=0)
    assert "503" in re.findall(r'class="label gear[^>]*>(\d+)<', page.read_text(encoding="utf-8"))


def test_search_filters_by_name_shape_and_engine(browser, show):
    placement = show(EXAMPLE)["placement"]
    browser.type("#search", "NECK/ concat")
    assert browser.texts(NAMES) == [
        p["node"] for p in placement if p["op"] == "Concat" and "neck/" in p["node"]
    ]
    browser.type("#search", "int64[batch, 16, 2]")
    assert "centres" in browser.texts(NAMES)
    browser.type("#search", "no such node")
    assert browser.texts("#matches") == [f"0 of {len(placement)} nodes"]
    browser.type("#search", " ")
    browser.click("button[data-engine=ai_cpu]")
    assert browser.texts(NAMES) == ["decode/row", "decode/column"]


def test_a_large_model_shows_some_rows_and_searches_all(browser, show, model_file):
    show(model_file(chain([f"layer{i}." for i in range(3000)])))
    assert len(browser.texts(NAMES)) == 200
    browser.click("#more")
    assert len(browser.texts(NAMES)) == 800
    browser.type("#search", "layer2999.")
    assert browser.texts(NAMES) == ["layer2999."]


@pytest.mark.parametrize(("op", "status"), [("Relu", 0), ("<img src=o>", 1)])
def test_names_stay_text(browser, show, tmp_path, op, status):
    tag = '"><img src=x onerror="window.ran=1">'
    names = ["</script><script>window.ran=1</script>", tag, "<!--", "&lt;{0}'", "卷积层", "BROKEN"]
    model = tmp_path / "<img src=m>.onnx"
    saved = chain(names, op, tensor=tag).SerializeToString()
    model.write_bytes(saved.replace(b"BROKEN", b"a\xff\x00\xe4\xb8z"))
    log = tmp_path / "<img src=t>.csv"
    log.write_text("<img src=title>\n<img>,b\n10,1\n30,1\n90,1\n")
    show(model, "--traffic", log, "--columns", "seq=<img>", status=status)
    assert browser.texts(NAMES) == [*names[:-1], r"a\xff\x00\xe4\xb8z"]
    assert browser.texts("h1")[0].startswith(model.name)
    assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 1]
    assert browser.evaluate("window.ran") is None
    browser.type("#search", "卷积")
    assert browser.texts(NAMES) == ["卷积层"]


def test_the_page_forbids_loading_anything(browser, show):
    show(EXAMPLE)
    assert browser.evaluate("fetch('data:,x').then(() => 'loaded', () => 'refused')") == "refused"


def test_a_narrow_window_does_not_scroll_sideways(browser, show):
    show(EXAMPLE, *GEARED, width=360)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_model_with_errors_gets_its_page(browser, show):
    show(EXAMPLE, "--dims", "batch=1,height=33,width=64", status=1)
    assert "error" in browser.texts("#findings .badge")
    assert browser.texts("#convert pre") == []


def test_the_page_never_replaces_an_input(tmp_path):
    model, log = tmp_path / "m.onnx", tmp_path / "log.csv"
    model.write_bytes(EXAMPLE.read_bytes())
    log.write_bytes(TRAFFIC.read_bytes())
    for path in (model, log):
        flags = ["--dims", "batch=1", "--traffic", log, "--columns", "height,width"]
        assert "would replace" in check(model, *flags, "--html", path, status=2).stderr
    assert (model.read_bytes(), log.read_bytes()) == (EXAMPLE.read_bytes(), TRAFFIC.read_bytes())


def test_a_page_that_cannot_be_written_is_an_error(tmp_path):
    page = tmp_path / "missing" / "report.html"
    assert (
        str(page) in run("check", EXAMPLE, "--soc", "Ascend310P3", "--html", page, status=2).stderr
    )
