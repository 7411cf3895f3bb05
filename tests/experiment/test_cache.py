from pathlib import Path

from mvgc.experiment.cache import Preprocessing, remembered, source_state
from tests.experiment.support import results


def test_a_cached_step_costs_what_it_cost_the_first_time(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("mvgc.experiment.cache.time.perf_counter", lambda: now[0])

    def work(seconds):
        now[0] += seconds

    def preprocess(cache):
        started = cache.clock()
        cache("outer", lambda: [cache("inner", lambda: work(3)), work(4)])
        cache("inner", lambda: work(3))
        work(1)
        return cache.clock() - started

    assert [preprocess(Preprocessing(tmp_path, "graph")) for _ in range(2)] == [8, 8]
    assert now == [9]


def test_fit_seconds_is_read_off_the_caches_clock(train, monkeypatch):
    readings = iter(range(0, 10**9, 10**6))
    monkeypatch.setattr(Preprocessing, "clock", lambda self: next(readings))
    train("-m", "hydra.sweep.dir=sweep", "method=kmeans")
    assert results("sweep")[0]["fit_seconds"] == 10**6


def test_a_file_that_changes_during_a_sweep_is_read_again(tmp_path):
    edges = Path("data/edges/calls.csv")
    edges.parent.mkdir(parents=True)
    for text in ("a,b", "a,b\nb,c"):
        edges.write_text(text)
        assert remembered(tmp_path, source_state({"path": "data", "delimiter": "/"}), edges.read_text) == text


def test_a_job_cannot_change_what_the_next_one_gets(tmp_path):
    remembered(tmp_path, "key", lambda: [1]).append(2)
    assert remembered(tmp_path, "key", list) == [1]


def test_a_cache_that_is_gone_only_costs_time(tmp_path):
    assert remembered(tmp_path / "gone", "key", lambda: 1) == 1
    assert not (tmp_path / "gone").exists()
