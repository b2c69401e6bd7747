"""An index under exceptions at any point of a change, and under `fork`."""

import linecache
import multiprocessing
import sys
import threading
from pathlib import Path

import pytest

import stsnn.search
from stsnn.search.contents import Contents, Namespace
from stsnn.search.lock import IndexLocks
from tests.search.test_index import MANY

SEARCH = str(Path(stsnn.search.__file__).parent)
IDS = [f"t{n}" for n in range(len(MANY))]
QUERIES = [f"{MANY[1]} {MANY[141]}", MANY[-1]]


def lines_of(change, index, failing=None, error=None):
    """The lines of `search` that run, each with its last turn. It raises at `failing`."""
    turns, entered = {}, set()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(SEARCH):
            return None
        if event == "line":
            line = frame.f_code.co_filename, frame.f_lineno
            # A `with` line comes again just before `__exit__`, where Python raises nothing.
            if linecache.getline(*line).lstrip().startswith("with "):
                if (frame, line) in entered:
                    return trace
                entered.add((frame, line))
            turns[line] = turns.get(line, 0) + 1
            if (line, turns[line]) == failing:
                raise error
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        change(index)
    finally:
        sys.settrace(before)
    return list(turns.items())


def state(index):
    return len(index), index.search(QUERIES, 3)


def arrays(index):
    """What `save` would write, apart from the order within FAISS's lists."""
    stored = index._stored().arrays
    return {name: len(a) if name == "faiss" else a.tobytes() for name, a in stored.items()}


CHANGES = {
    "add": lambda index: index.add(MANY[140:143], IDS[140:143]),
    "remove": lambda index: index.remove(IDS[1:70]),
    "compact": lambda index: index.remove(IDS[1:130]),
}


@pytest.mark.parametrize(
    ("name", "most_exact", "files"),
    [
        ("add", 1000, ".py"),
        ("remove", 1000, ".py"),
        # With approximate neighbours, and then while they are trained, only these lines differ.
        ("add", 130, ("contents.py", "neighbours.py")),
        ("remove", 130, "contents.py"),
        ("add", 140, "index.py"),
        ("compact", 1000, ("index.py", "rows.py")),
    ],
)
def test_a_change_that_raises_at_any_line_leaves_the_index_as_it_was(
    native, monkeypatch, name, most_exact, files
):
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", most_exact)
    monkeypatch.setattr("stsnn.search.index._SPARE_ROWS", 0)
    index, change = native.index(MANY[:140], IDS[:140]), CHANGES[name]
    index.remove(IDS[:1])
    monkeypatch.setattr("stsnn.search.index.TEXTS_AT_ONCE", 2 if name == "add" else 40)  # two runs
    before, stored, held = state(index), arrays(index), index._stored().arrays

    def restore():
        index._contents, index._locks = Contents.from_arrays(held, 1), IndexLocks()

    restore()
    index.add(MANY[-1:])
    after_other = state(index)
    restore()
    lines = [line for line in lines_of(change, index) if line[0][0].endswith(files)]
    after = state(index)
    assert len(lines) > 8
    assert after != before
    for turn, line in enumerate(lines):
        restore()
        error = (KeyboardInterrupt, MemoryError)[turn % 2]
        try:
            lines_of(change, index, line, error)
        except error:
            pass
        else:  # the runner tries again with half the texts
            assert (error, state(index)) == (MemoryError, after), line
            continue
        assert state(index) == before, line
        # What a failed change leaves behind must not show in whatever comes next.
        if turn % 3 == 0:
            assert arrays(index) == stored, line
        elif turn % 3 == 1:
            index.add(MANY[-1:])
            assert state(index) == after_other, line
        else:
            change(index)
            assert state(index) == after, line


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("step", ["added", "candidate_count"])
def test_a_child_forked_while_a_thread_holds_the_locks_can_use_the_index(native, monkeypatch, step):
    index, is_inside, may_go_on = native.index(MANY[:9]), threading.Event(), threading.Event()
    work = getattr(Namespace, step)

    def paused(*arguments):
        found = work(*arguments)
        if not is_inside.is_set():
            is_inside.set()
            may_go_on.wait()
        return found

    def use():
        index.add(MANY[-1:])
        assert (len(index), index.search(MANY[-1:])[0][0]["corpus_id"]) == (10, 9)

    monkeypatch.setattr(Namespace, step, paused)
    thread = threading.Thread(target=index.add if step == "added" else index.search, args=[["a"]])
    thread.start()
    is_inside.wait()
    child = multiprocessing.get_context("fork").Process(target=use)
    child.start()
    may_go_on.set()
    thread.join()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
