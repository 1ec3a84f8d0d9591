"""Every call that reads a table takes the keywords that settle its doubts."""

import pytest

import shapewright as sw


def test_traffic_and_latencies(tmp_path):
    traffic, times = tmp_path / "t.csv", tmp_path / "l.csv"
    traffic.write_bytes("名称;长度\n甲;1.024\n乙;8\n合计;5\n".encode("utf-16"))
    times.write_bytes("长度;a;b\n8;1;9\n1024;2;3\n".encode("utf-16"))
    options = {"columns": "长度", "encoding": "utf-16", "decimal_mark": ",", "last_row": "total"}
    assert sw.describe_traffic(traffic, **options).useful == 1032
    chosen = sw.choose_gears(traffic, latencies=times, latency="b", **options)
    assert (chosen.gears, chosen.latency_column) == ([[1024]], "b")
    with pytest.raises(sw.Error, match="encoding"):
        sw.read_traffic(traffic)


def test_buffers_and_profiles(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("id,lower,upper,size\n权重,0,1,8\n".encode("gbk"))
    assert sw.plan_memory(path, encoding="gbk").to_dict()["buffers"][0]["id"] == "权重"
    path.write_bytes("Op Name,Task Duration(us)\n加法,2\n".encode("gbk"))
    assert sw.inspect(path, encoding="gbk").to_dict()["ops"][0]["name"] == "加法"
    with pytest.raises(sw.Error, match="encoding"):
        sw.inspect(path)
