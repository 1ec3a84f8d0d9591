"""Each way of saving a log gives the clean file's result, or the line and the cause."""

import gzip
import json
import random

import pytest

from support import run

SHAPES = [(480, 640), (1080, 1920), (480, 640), (0, 32)]
EXPECTED = [
    {"sizes": [480, 640], "count": 2},
    {"sizes": [0, 32], "count": 1},
    {"sizes": [1080, 1920], "count": 1},
]


def rows(form, header=None):
    lines = [form.format(h=h, w=w, i=i) for i, (h, w) in enumerate(SHAPES)]
    return "".join(f"{line}\n" for line in ([header] if header else []) + lines)


def read(content, columns=None, *flags, status=0):
    data = content if isinstance(content, bytes) else content.encode()
    named = ["--columns", columns] if columns else []
    return run("traffic", "-", "--json", *named, *flags, stdin=data, status=status)


def notes(result):
    return "\n".join(d["message"] for d in result.json["diagnostics"])


CLEAN = rows("2024-01-05 10:00:0{i},{h},{w}", "time,height,width")
OBJECTS = [{"id": f"r{i}", "height": h, "width": w} for i, (h, w) in enumerate(SHAPES)]
JSON_LINES = "".join(json.dumps(o) + "\n" for o in OBJECTS)
CHINESE = rows("图片{i},{h},{w}", "名称,高度,宽度")
FULL_WIDTH = {c: c + 0xFEE0 for c in range(0x21, 0x7F)}

WITH_HEADER = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "bom": rows("{h},{w}", "height,width").encode("utf-8-sig"),
    "latin-1": rows("café,{h},{w}", "légende,height,width").encode("latin-1"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": rows("  {i:<4} {h:6} {w:6}", "  id   height  width"),
    "markdown": rows("| {h} | {w} |", "| height | width |\n|---|--:|"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "case and spaces": rows("{w} , {h}", " WIDTH , Height "),
    "all quoted": rows('"a","{h}","{w}"', '"x","height","width"'),
    "awkward text": rows('{h},"a ""b"",\r\n# c\n\n1,2",{w}', "height,prompt,width"),
    "long prompts": rows('{h},"' + "word\n" * 9 + 'end",{w}', "height,prompt,width"),
    "titles with a space": "Monthly report\nExported today\n" + CLEAN,
    "semicolons in text": rows("a;b;{i},{h},{w}", "agent,height,width"),
    "inch marks": rows('5" x 7,{h},{w}', "print,height,width"),
    "full width": CLEAN.translate(FULL_WIDTH),
    "full-width commas": rows("{h}，{w}", "height,width"),
    "units": rows("{h} px,{w}px", "height,width"),
    "hash in a name": rows("#img{i},{h},{w}", "tag,height,width"),
    "nul in text": rows("a\0,{h},{w}", "a long enough name,height,width"),
    "points": rows("{h}.0,{w}.000", "height,width"),
    "decimal commas": rows("{h},0;{w},00", "height;width"),
    "exponents": rows("{h:.2E},{w:.18e}", "height,width"),
    "thousands": rows('"{h:,}","{w:,}"', "height,width"),
    "thousands points": rows("1,5;{h:_};{w:_}", "t;height;width").replace("_", "."),
    "thousands spaces": rows("{h:_};{w:_}", "height;width").replace("_", "\u00a0"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": rows("{h},{w},", "height,width"),
    "index column": rows("{i},{h},{w}", ",height,width"),
    "title": "2024 height report,,\nRows,4,\n,,\n" + CLEAN,
    "date above": "2024-01-05\n" + CLEAN,
    "comments": "# made today\n" + CLEAN.replace("1920\n", "1920\n# restart, 10:00\n"),
    "numpy header": rows("{h} {w}", "# height width"),
    "joined files": CLEAN.replace("1920\n", "1920\n\ufeffTime,Height,Width\n"),
    "total": CLEAN + "Total,2040,3232\n",
    "average": CLEAN + "Average,510,808\n",
    "sum": CLEAN + "Sum,2040,3232\n",
    "total in words": CLEAN + "Total (4 rows),2040,3232\n",
    "total with colon": CLEAN + "总计\uff1a,,\n",
    "total at the right": rows("{h},{w},a", "height,width,name") + "2040,3232,Total\n",
    "totals and a footer": CLEAN + "Total,2040,3232\nMax,1080,1920\nExported by hand\n",
    "count": "height,width,Count\n480,640,2\n7,7,0\n1080,1920,1\n0,32,1\n",
    "json lines": JSON_LINES,
    "json blank lines": JSON_LINES.replace("\n", "\r\n\r\n"),
    "json gbk in text": rows('{{"a": "图片", "b": NaN, "height": {h}, "width": {w}}}').encode(
        "gbk"
    ),
    "json title": "Export of today\n// v2\n" + JSON_LINES,
    "json array": json.dumps(OBJECTS),
    "json indented": json.dumps(OBJECTS, indent=2),
    "json strings": rows('{{"Width": "{w}", "text": "}}\\"{{", "HEIGHT": {h}.0}}'),
    "json nested": rows('{{"a": [{{"height": 1}}], "image": {{"height": {h}, "width": {w}}}}}'),
    "json key order": JSON_LINES.replace('"height": 0, "width": 32', '"width": 32, "height": 0'),
}


@pytest.mark.parametrize("name", WITH_HEADER)
def test_tables(name):
    assert read(WITH_HEADER[name], "height,width").json["commonest"] == EXPECTED


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "UTF-16BE", "utf-32"])
def test_another_encoding_has_to_be_named(encoding):
    data = CHINESE.encode(encoding)
    assert read(data, "高度，宽度", "--encoding", encoding).json["commonest"] == EXPECTED
    assert "--encoding" in read(data, "高度，宽度", status=2).stderr


def test_an_encoding_that_is_unknown_or_does_not_fit():
    assert "iconv -l" in read(CLEAN, "height", "--encoding", "klingon", status=2).stderr
    cut = read("seq\n1\n2".encode("utf-16")[:-1], None, "--encoding", "utf-16", status=2)
    assert "line 3: the text is cut short" in cut.stderr


@pytest.mark.parametrize(
    "text", ["seq\n5\n１２\n", "seq,次数\n5,2\n", "a,seq\nx,5\ny,7\n合计,12\n"]
)
def test_bytes_that_are_not_utf8_and_may_matter(text):
    assert "--encoding" in read(text.encode("gbk"), "seq", status=2).stderr
    assert read(text.encode("gbk"), "seq", "--encoding", "gbk").json == read(text, "seq").json


def test_escaped_json_keys():
    text = "".join(json.dumps({"高": h, "宽😀": w}) + "\n" for h, w in SHAPES)
    assert read(text, "高,宽😀").json["commonest"] == EXPECTED


@pytest.mark.parametrize("title", ["", "shape\n", "Sizes, as logged\n\nshape\n"])
@pytest.mark.parametrize(
    "form",
    [
        "{h}x{w}",
        "{h}X{w} ",
        "{h} × {w}",
        "{h}*{w}",
        "[{h}, {w}]",
        "({h},{w})",
        "（{h}，{w}）",
        "[{h:5} {w:5}]",
        "torch.Size([{h}, {w}])",
        '"[{h}, {w}]"',
    ],
)
def test_a_shape_on_each_line(form, title):
    assert read(title + rows(form)).json["commonest"] == EXPECTED


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (rows("{h},{w}"), None),
        (rows("{h} {w}"), "height,width"),
        (rows("{h}x{w}"), "height,width"),
        (rows("{h}x{w}", "Sizes today"), "height,width"),
        (rows("1x3x{h}x{w}"), "height=3,width=4"),
        (rows("img{i}.jpg,{w},{h}"), "3,2"),
        (rows("{i},{h}x{w}", "id,size"), None),
        (rows('{i},"{h},{w}"', "id,shape"), "shape"),
        (rows("{i},[1, {h}, {w}],ok", "id,shape,status"), "h=shape[1],w=shape[-1]"),
        (rows('{{"t": 1.5, "shape": [{h}, {w}]}}'), None),
    ],
)
def test_ways_to_choose_the_sizes(content, columns):
    assert read(content, columns).json["commonest"] == EXPECTED


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("7\n1024\n", None),
        ("7\n1024\n", "seq"),
        ("count\n7\n1024\n", None),
        ("# lengths\n7\n1024", "seq"),
        ("Report, May\nseq\n7\n1024\n", None),
        ("seq\n7\n1,024\n", "seq"),
        ("seq,\n7,\n1024,\n", None),
        (",seq\n0,7\n1,1024\n", None),
        ("7 tokens\n1,024\n", None),
    ],
)
def test_one_column(content, columns):
    result = read(content, columns).json
    assert (result["requests"], result["useful"]) == (2, 1031)


def test_counts_are_noted_and_can_be_chosen_or_turned_off():
    text = "seq,count,weight\n10,3,5\n20,1,5\n"
    found = read(text, "seq")
    assert found.json["requests"] == 4
    assert "count-column" in found.codes("note")
    assert found.json["count_column"] == "count"
    assert read(text, "seq", "--no-count").json["requests"] == 2
    assert read(text, "seq", "--count", "weight").json["requests"] == 10
    assert read(text, "count").json["useful"] == 4
    assert read("      3 10\n      1 20\n", None, "--count", "1").json["useful"] == 50


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("title", "line 1 and 1 more as text above the table"),
        ("comments", "line 5 as a comment"),
        ("joined files", "line 4 as the header again"),
        ("total", "line 6 as a total"),
        ("sum", "line 6 as a total"),
        ("total at the right", "line 6 as a total"),
    ],
)
def test_nothing_is_skipped_or_guessed_silently(name, note):
    assert note in notes(read(WITH_HEADER[name], "height,width"))


@pytest.mark.parametrize(
    "text",
    [
        "seq,frequency\n5,8000\n7,16000\n",
        "image,seq,count\na.jpg,5,3\nb.jpg,7,4\n",
        "seq,count,requests\n5,1,2\n7,1,2\n",
    ],
)
def test_a_column_that_may_or_may_not_count_requests(text):
    assert "--no-count" in read(text, "seq", status=2).stderr
    assert read(text, "seq", "--no-count").json["requests"] == 2


@pytest.mark.parametrize(
    "labels",
    [
        ["chat", "chat", "Summarize this"],
        ["chat", "chat", "Total recall"],
        ["max", "cls", "average"],
        ["total", "mean", "total"],
        ["sum", "Total", "chat"],
    ],
)
def test_requests_that_are_only_named_like_totals_count(labels):
    # The last is even the sum of the others.
    sizes = list(zip(labels, [3, 3, 6], strict=True))
    objects = "".join(json.dumps({"task": task, "seq": seq}) + "\n" for task, seq in sizes)
    for text in ("task,seq\n" + "".join(f"{task},{seq}\n" for task, seq in sizes), objects):
        result = read(text, "seq")
        assert (result.json["useful"], result.codes()) == (12, [])


@pytest.mark.parametrize(
    ("text", "above", "last"),
    [
        ("seq\n5\n9\n3\n8\n2\n7\n34\n", 34, 34),
        ("id,seq\na,5\nb,9\n,14\n", 14, 14),
        ("id,seq\na,5\nb,9\nTotal,99\n", 14, 99),
        ("id,seq\na,5\nb,5\naverage,5\n", 10, 5),
    ],
)
def test_a_last_row_that_could_be_either(text, above, last):
    assert "--last-row" in read(text, "seq", status=2).stderr
    assert read(text, "seq", "--last-row", "total").json["useful"] == above
    assert read(text, "seq", "--last-row", "data").json["useful"] == above + last
    assert read(text + text.splitlines()[1], "seq").json["useful"] == above + last + 5


def test_a_few_sizes_may_add_up_by_chance():
    assert read("64\n64\n128\n256\n").json["requests"] == 4


@pytest.mark.parametrize("line", ["128,256,512,1024", "[128, 256, 512, 1024]"])
def test_sizes_on_one_line_may_be_one_shape_or_several_requests(line):
    assert "--columns" in read(line, status=2).stderr
    assert read(line, "a,b,c,d").json["requests"] == 1
    assert read(f"{line}\n{line}").json["requests"] == 2


def test_a_first_line_may_be_a_name_or_a_request():
    assert "--columns" in read("512 words\n128\n256\n", status=2).stderr
    assert read("dim0\n128\n256\n").json["requests"] == 2


@pytest.mark.parametrize(
    ("text", "dims"),
    [("480,640\n720,960\n", "h,w"), ('size\n"480,640"\n"720,960"\n', "h=size[0],w=size[1]")],
)
def test_a_comma_may_make_thousands_or_a_shape(text, dims):
    error = read(text, status=2).stderr
    assert "--decimal-mark" in error
    assert "--columns" in error
    assert read(text, None, "--decimal-mark", ".").json["useful"] == 480_640 + 720_960
    assert read(text, dims).json["useful"] == 480 * 640 + 720 * 960


def test_a_group_that_starts_with_0_is_no_dim():
    assert read("1,024\n2,560\n").json["useful"] == 1024 + 2560


def latency(text, *flags):
    found = read(text, "seq", *flags).json["latency"]
    return found["column"], found["all"]["max"]


@pytest.mark.parametrize(
    ("cells", "most"),
    [
        (["1.5 ms", "9.812ms"], 9.812),
        (["900 us", "0.002 s"], 2),
        (['"2,4"', '"9,812"'], 9.812),
        (["2.4", '"9,812"'], 9812),
        (["2", "9.812"], 9.812),
    ],
)
def test_latencies_as_people_write_them(cells, most):
    text = "seq,latency_ms\n" + "".join(f"5,{cell}\n" for cell in cells)
    assert latency(text) == ("latency_ms", pytest.approx(most))


def test_a_latency_with_thousands_or_a_fraction():
    text = "seq\tlatency\n5\t1,234\n"
    assert "--decimal-mark" in read(text, "seq", status=2).stderr
    assert latency(text, "--decimal-mark", ",") == ("latency", 1.234)
    assert latency(text, "--decimal-mark", ".") == ("latency", 1234)


def test_which_column_is_the_latency():
    assert latency("seq,latency_std,latency_mean\n5,1,7\n") == ("latency_mean", 7)
    assert read("seq,latency_std\n5,1\n", "seq").json["latency"] is None
    parts = "seq,queue_latency,decode_latency\n5,1,7\n"
    assert "--latency" in read(parts, "seq", status=2).stderr
    assert latency(parts, "--latency", "decode_latency") == ("decode_latency", 7)


def test_a_shape_that_overflows_gets_its_line():
    assert "line 2" in read(f"1x1\n{2**40}x{2**40}\n", status=2).stderr


@pytest.mark.parametrize(
    ("content", "columns", "line", "cause"),
    [
        ("seq\n1\n-5\n", "seq", 3, '"-5" in column "seq" is negative'),
        ("seq\r\n\r\n1.5\r\n", "seq", 3, "is not a whole number"),
        ("a;seq\n1;512,5\n", "seq", 2, "is not a whole number"),
        ("seq\n9007199254740993.5\n", "seq", 2, "is not a whole number"),
        ("seq\n512\n1.000\n", "seq", 3, "thousands or a fraction"),
        ("seq\tcount\n512\t1.000\n128\t30\n", "seq", 2, "thousands or a fraction"),
        ("a;seq\n1;1.000\n", "seq", 2, "thousands or a fraction"),
        ("a\tb\tseq\n8,5\t0.5\t1.000\n", "seq", 2, "thousands or a fraction"),
        ("seq\n1e19\n", None, 2, "too large"),
        ("1\n2\nabc\n3\n", None, 3, "is not a number"),
        ("1\n2\nseq\n3\n", "seq", 3, "is not a number"),
        ("NaN\n1\n", None, 1, "is not a number"),
        ("seq\n#N/A\n1\n", None, 2, "is not a number"),
        ("a,seq\nx,1\ny,\n", "seq", 3, "has no value"),
        ("a,seq\n,tokens\nx,1\n", "seq", 2, "is not a number"),
        ("seq,b\n1,2\n3\n", "seq", 3, "has 1 cell, but the table has 2 columns"),
        ("seq,b\n1,2\n1,024,2\n", "seq", 3, "has 3 cells"),
        ('a,seq\n"x\ny",1\n"z,2\nw,3\n', "seq", 4, "never closes"),
        ('a,seq\nv,1\n"x,1\n"y,2\n', "seq", 3, "closes inside a cell on line 4"),
        ("a,b\n1,2\nb,a\n2,1\n", "a", 3, "is not a number"),
        ("1x3x8\n3x8\n", None, 2, "has 2 dims, but line 1 has 3"),
        ("1x3\n-1x3\n", None, 2, "is negative"),
        ("seq,count\n1,2\n2,0.5\n", "seq", 3, "is not a whole number"),
        ('{"seq": 1}\n{"other": 1}\n', "seq", 2, "has no value"),
        ('{"seq": 1}\n{"seq": null}\n', "seq", 2, "is not a number"),
        ('{"seq": 1}\n{"seq": 2\n{"seq": 3}\n', "seq", 2, "broken JSON"),
        ('{"seq": 1}\n{"seq": 2', "seq", 2, "never ends"),
        ('{"seq": 1}\nERROR timeout\n', "seq", 2, "not a JSON object"),
        ('[{"seq": 1},\n{"seq": 2}', "seq", 2, "ends inside a JSON array"),
        pytest.param('{"a": ' + "[" * 100_000, "a", 1, "nested too deeply", id="deep"),
        ('{"seq": 1, "seq": 2}', "seq", 1, "is not a number"),
        ("seq,latency\n1,2 ms\n1,3\n", "seq", 3, "having a unit"),
    ],
)
def test_a_bad_row_gives_its_line_and_the_cause(content, columns, line, cause):
    error = read(content, columns, status=2).stderr
    assert f"line {line}: " in error
    assert cause in error


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        (CLEAN, "hieght", 'did you mean "height"? It has "time", "height", "width"'),
        (CLEAN, None, "say with --columns"),
        ("1,2,3\n", "seq", "by position"),
        ("1x3x8x8\n", "height,width", "by position"),
        ("1x3\n", "5", "has no dim"),
        ("shape\n1x3\n", "seq=shape", "seq=shape[1]"),
        ("seq,seq\n1,2\n", "seq", "column 1"),
        ("", None, "is empty"),
        ("\ufeff\n \n", "seq", "is empty"),
        ("time,seq\n", "seq", "no requests"),
        ("seq,count\n5,0\n", "seq", "no requests"),
        (gzip.compress(CLEAN.encode(), mtime=0), None, "gzip"),
        (b"PK\x03\x04\x14\x00", None, "xlsx"),
        (bytes(range(256)), None, "binary"),
    ],
)
def test_a_file_that_will_not_do_says_why(content, columns, cause):
    assert cause in read(content, columns, status=2).stderr


def test_paths_that_cannot_be_read(tmp_path):
    assert "No such file" in run("traffic", tmp_path / "gone.csv", status=2).stderr
    assert "Is a directory" in run("traffic", tmp_path, status=2).stderr


def test_a_line_cannot_take_all_memory():
    assert "line 2: the line is longer" in read(b"1\n" + b"2" * 70_000_000, status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_rows_that_straddle_reads(encoding):
    sizes = range(30_000)
    text = "名称,长度\r\n" + "".join(f'"图\r\n{"片" * (n % 25)}",{n}\r\n' for n in sizes)
    flags = ["长度", "--encoding", encoding]
    assert read(text.encode(encoding), *flags).json["useful"] == sum(sizes)
    assert "line 60002: " in read(f"{text}x,y".encode(encoding), *flags, status=2).stderr


def test_damaged_files_give_a_result_or_a_message():
    rng = random.Random(0)
    for content in WITH_HEADER.values():
        for _ in range(3):
            data = bytearray(content if isinstance(content, bytes) else content.encode())
            for _ in range(rng.randint(1, 4)):
                at = rng.randrange(len(data))
                data[at : at + rng.randint(0, 3)] = [rng.choice(b'",;\n\\{}[]#x.e0 \xff\0')]
            result = read(bytes(data), rng.choice(["height,width", None]), status=None)
            assert result.status in (0, 2)
            assert "internal error" not in result.stderr


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'.", "\u202f,"])
def test_numbers_as_python_formats_them(marks):
    def spelled(number, form):
        return format(number, form).translate(str.maketrans(",.", marks))

    rng = random.Random(0)
    wholes = [rng.randrange(10**digits) for digits in range(1, 16) for _ in range(8)]
    wholes += [64 * 10**digits for digits in range(12)]
    for form in (",", ",.2f", "+,.3f"):
        for flags in ([], ["--decimal-mark", marks[1]]):
            text = "id\tseq\n" + "".join(f"a\t{spelled(n, form)}\n" for n in wholes)
            assert read(text, "seq", *flags).json["useful"] == sum(wholes)
    for value in (1234567, 1234.5, 1234567.125, 0.125):
        text = f"seq\tlatency\n1\t{spelled(value, ',')}\n"
        assert latency(text) == ("latency", value)


def test_a_negative_number_does_not_show_the_decimal_mark():
    assert read('delta,seq\n"-1,024",512\n5,"2,048"\n', "seq").json["useful"] == 2560


@pytest.mark.parametrize("ids", ["123", "abc"])
@pytest.mark.parametrize(
    "tail",
    [
        "Total,90\nMean,30\nStd,26",
        "Total,90\nP99,60",
        "Total,90\nAverage,30\nMin,10\nMax,60\nCount,3",
        "Min,10\nMax,60\nMean,30",
        "count,3\nmean,30\nstd,26.5\nmin,10\n25%,15\n50%,20\n75%,40\nmax,60",
        "Max,60\nTotal,90",
        "Summary\nTotal tokens,90",
        "All,90",
        "共计,90",
        "Total,90\nExported by ops,",
        "(3 rows)",
    ],
)
def test_a_block_of_summaries(ids, tail):
    text = "id,seq\n{},10\n{},20\n{},60\n".format(*ids) + tail
    result = read(text, "seq").json
    assert (result["requests"], result["useful"]) == (3, 90)


@pytest.mark.parametrize(
    "tail", ["P99,59", "Max,60", "Total,90\nSpread,50", "Longest,60\nTotal,90", "Min,9\nMax,61"]
)
def test_a_block_that_could_be_either(tail):
    text = "id,seq\na,10\nb,20\nc,60\n" + tail
    assert "--last-row" in read(text, "seq", status=2).stderr
    assert read(text, "seq", "--last-row", "total").json["requests"] == 3
    assert read(text, "seq", "--last-row", "data").json["requests"] == 3 + len(tail.split())


def test_data_that_is_named_like_a_statistic():
    assert read("id,seq\na,10\nb,60\nmax,60\nTotal,130\n", "seq").json["requests"] == 3
    text = "id,seq\n" + "".join(f"p{i},{i + 5}\n" for i in range(100))
    assert read(text, "seq").json["requests"] == 100


@pytest.mark.parametrize("name", ["count(*)", "req_count", "total_requests", "请求数量"])
def test_a_histogram_whose_counts_are_named(name):
    assert read(f"seq,{name}\n10,500\n20,1\n", "seq").json["requests"] == 501


@pytest.mark.parametrize("name", ["num", "n", "hits", "Anzahl"])
def test_what_looks_like_a_histogram(name):
    text = f"seq,{name}\n10,500\n20,1\n"
    assert "--no-count" in read(text, "seq", status=2).stderr
    assert read(text, "seq", "--count", name).json["requests"] == 501


@pytest.mark.parametrize("name", ["request_id", "output_tokens", "time_ms", "width"])
def test_a_second_column_that_is_no_count(name):
    assert read(f"seq,{name}\n10,500\n20,1\n", "seq").json["requests"] == 2


@pytest.mark.parametrize("line", ["# max length is now, 4096", "# 2,9999", "#2,9999", "#old,9"])
def test_a_comment_with_the_cells_of_a_row(line):
    assert read(f"id,seq\n1,10\n{line}\n3,30\n", "seq").json["useful"] == 40


def test_a_prompt_may_start_like_a_comment():
    text = "prompt,seq\nhello,10\n# Title,20\n"
    assert "quote its first cell" in read(text, "seq", status=2).stderr
    assert read(text.replace("# Title", '"# Title"'), "seq").json["useful"] == 30


@pytest.mark.parametrize("form", ["{0}\t{1}\n", "{1}\t{0}\n", "{0}|{1}\n"])
def test_a_quote_swallows_no_rows(form):
    cells = [("seq", "prompt"), (10, '"Hello, he said'), (20, "foo"), (30, 'of 27"'), (40, "bar")]
    text = "".join(form.format(*row) for row in cells)
    assert "line 2: a quote opens here" in read(text, "seq", status=2).stderr
    cells[1:4] = [(10, '"one\ntwo\n3"')]
    assert read("".join(form.format(*row) for row in cells), "seq").json["useful"] == 50


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("2024-01-05\nseq\n10\n20\n", "seq"),
        ("2024\nseq\n10\n20\n", "seq"),
        ("a,10,\nb,10,x\nc,10,y\n", "seq=2"),
        (" id | seq\n----+-----\n  1 |  10\n  2 |  20\n(2 rows)\n", "seq"),
        (" seq\n-----\n  10\n  20\n(2 rows)\n", "seq"),
    ],
)
def test_ordinary_files_need_no_flag(text, columns):
    assert read(text, columns).json["useful"] == 30


def test_json_that_another_encoding_breaks():
    data = '{"p":"淺","seq":1}\n'.encode("gbk")
    assert "--encoding" in read(data, "seq", status=2).stderr
    assert read(data, "seq", "--encoding", "gbk").json["requests"] == 1


def test_a_latency_has_only_known_words_in_its_name():
    for name in ("Latency Standard Deviation", "latency_sigma", "latency_cv", "latency_threshold"):
        assert read(f"seq,{name}\n5,1\n", "seq").json["latency"] is None
    assert "--latency" in read("seq,latency_spread\n5,1\n", "seq", status=2).stderr
    for name in ("平均耗时", "npu_latency_ms", "latency/ms", "avglatency", "latency_p99"):
        assert latency(f"seq,{name}\n5,7\n") == (name, 7)
