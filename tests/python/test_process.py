"""Life inside someone else's process: threads, signals, fork and other libraries."""

import importlib.util
import itertools
import subprocess
import sys
import threading

import numpy as np
import pytest

import shapewright as sw
from processes import IS_SANITIZED, python

# Hours of work, so that it can end only by being stopped.
ENDLESS = (
    "sw.pdist(np.random.rand(200_000, 64).astype('f'), 1.7, rows=(0, 1), normalization='softmax')"
)


def test_ctrl_c_is_heard_during_the_search_for_gears():
    calls = []

    def listen(stage, done, total):
        calls.append(done)
        if calls.count(1) == 3:
            raise KeyboardInterrupt

    sizes = np.random.default_rng(0).integers(1, 2000, (2, 30000))
    with pytest.raises(KeyboardInterrupt):
        sw.choose_gears({"h": sizes[0], "w": sizes[1]}, progress=listen)


def test_other_threads_run_during_a_call_and_ctrl_c_stops_it():
    # The signal comes from a thread that needs the GIL, and that waits until the call has begun.
    assert "stopped 1" in python(f"""
        import os, signal, threading, time, numpy as np, shapewright as sw
        def interrupt():
            start = time.process_time()
            while time.process_time() < start + 1:
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            {ENDLESS}
        except KeyboardInterrupt:
            print("stopped", sw.pdist([[0], [1]])[0])
    """)


@pytest.mark.parametrize(
    "work",
    [ENDLESS, "[sw.pdist(np.eye(99), progress=lambda *_: time.sleep(0.01)) for _ in range(9999)]"],
)
def test_exit_does_not_wait_for_a_daemon_thread(work):
    assert "done" in python(f"""
        import threading, time, numpy as np, shapewright as sw
        threading.Thread(target=lambda: {work}, daemon=True).start()
        time.sleep(0.5)
        print("done")
    """)


def test_a_forked_child_has_threads_of_its_own():
    assert "[True, True]" in python("""
        import multiprocessing, warnings, numpy as np, shapewright as sw
        warnings.simplefilter("ignore", DeprecationWarning)
        sw.set_num_threads(3)
        x = np.random.rand(600, 64)
        wanted = sw.pdist(x)
        def agrees(_):
            return bool((sw.pdist(x) == wanted).all())
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(agrees, range(2)))
    """)


def test_threads_share_the_pool():
    x = np.random.default_rng(1).random((300, 40))
    results = []
    threads = [threading.Thread(target=lambda: results.append(sw.pdist(x))) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    np.testing.assert_array_equal(results, [sw.pdist(x)] * 6)


# torch is too large to require; it joins in where it is installed.
NEIGHBOURS = [name for name in ("onnxruntime", "torch") if importlib.util.find_spec(name)]


@pytest.mark.parametrize("order", list(itertools.permutations(["shapewright", *NEIGHBOURS])))
def test_any_order_of_import(order):
    others = f"import {', '.join(name for name in order if name != 'shapewright')}"
    if subprocess.run([sys.executable, "-c", others], capture_output=True).returncode != 0:
        pytest.skip("the others clash by themselves, as PyPI's onnxruntime and conda's torch do")
    assert "[5.] refused" in python(f"""
        import {", ".join(order)}
        try:
            shapewright.load(b"nonsense")
        except shapewright.FileError:
            print(shapewright.pdist([[0, 0], [3, 4]]), "refused")
    """)


@pytest.mark.skipif("torch" not in NEIGHBOURS, reason="torch is not installed")
def test_torchs_modes_and_gradients():
    assert "True refused" in python("""
        import numpy as np, torch, shapewright as sw
        x = (np.random.rand(600, 64) * 1e-37).astype("f4")
        wanted = sw.pdist(x, 1)
        torch.set_flush_denormal(True)
        same = sw.pdist(torch.from_numpy(x), 1).tobytes() == wanted.tobytes()
        a = torch.ones(3)
        loss = (torch.ones(3, requires_grad=True) * a).sum()
        sw.broadcast_add(a, a, out=a)
        try:
            loss.backward()
        except RuntimeError:
            print(same, "refused")
    """)


@pytest.mark.skipif(IS_SANITIZED, reason="the command has its own copy of ASan")
def test_the_package_is_the_command():
    shown = subprocess.check_output([sys.executable, "-m", "shapewright", "--version"], text=True)
    assert shown.split() == ["shapewright", sw.__version__]
