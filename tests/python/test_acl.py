"""The ACL backend, on the stand-in library of tests/acl. tests/acl/om.h describes its models."""

import ctypes
import gc
import itertools
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shapewright as sw
import support

LIBRARY = support.BINARY.parent / "libascendcl_stand_in.so"
NCHW, NHWC, ND, NC1HWC0, NC1HWC0_C04, FRACTAL_NZ, NDC1HWC0 = 0, 1, 2, 3, 12, 29, 32

# A sum shows data that lies at another gear's strides, which an elementwise result would not.
ROWS = """g (float[n, w] x) => (float[?, ?] y, float[?] s) {
    y = Neg(x)
    last = Constant<value_ints = [-1]>()
    s = ReduceSum<keepdims = 0>(x, last)
}"""
ROWS_OUTPUTS = "output Neg:0:y negate x 2 2; output Sum:0:s sum x 2 2"
ROWS_GEARS = [{"n": 2, "w": 4}, {"n": 4, "w": 8}]
GEARED = f"input x 0 -1,-1; gears dims 2,4 4,8; {ROWS_OUTPUTS}"
RANGED = f"input x 0 -1,-1; {ROWS_OUTPUTS}"

PAIR = """g (float[1, p] a, float[1, q] b) => (float[?, ?] u, float[?, ?] v) {
    u = Neg(a)
    v = Identity(b)
}"""
PAIR_INPUTS = "input a 0 1,-1; input b 0 1,-1"
PAIR_OUTPUTS = "output n:0:u negate a 2 2; output n:1:v copy b 2 2"

POSITIVES = """g (float[n] x) => (float[?] y) {
    zero = Constant<value_float = 0.0>()
    wanted = Greater(x, zero)
    y = Compress(x, wanted)
}"""
POSITIVES_OUTPUT = "output y positives x 2 2"


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Going through all that pytest holds would take longer than these tests."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def acl():
    """The stand-in, afresh. No test may break one of its rules or leave an object behind."""
    library = ctypes.CDLL(str(LIBRARY))
    library.stand_in_faults.restype = c_char_p
    library.stand_in_memory_in_use.restype = c_size_t
    gc.collect()
    library.stand_in_reset()
    yield library
    gc.collect()
    assert library.stand_in_faults() == b""
    assert library.stand_in_live_objects() == 0


@pytest.fixture
def om(tmp_path):
    """Writes a model whose lines are separated by semicolons."""
    paths = (tmp_path / f"{k}.om" for k in itertools.count())

    def write(text):
        path = next(paths)
        path.write_text(text.replace(";", "\n"))
        return path

    return write


@pytest.fixture
def backend(om):
    return lambda text, **options: sw.AclBackend(om(text), library=LIBRARY, **options)


def plan(graph, gears=None, **options):
    return sw.load(support.parse_model(graph)).plan(gears, **options)


def negation(dims):
    unknown = ", ".join("?" for _ in dims.split(","))
    return f"g (float[{dims}] x) => (float[{unknown}] y) {{ y = Neg(x) }}"


def numbers(*shape):
    """Whole numbers, so that sums are exact in any order."""
    return np.random.default_rng(shape).integers(-999, 999, shape).astype(np.float32)


def check_rows(session, *shape):
    x = numbers(*shape)
    outputs = session.run({"x": x})
    assert_array_equal(outputs["y"], -x, strict=True)
    assert_array_equal(outputs["s"], x.sum(-1), strict=True)


def check_negation(session, *shape):
    x = numbers(*shape)
    assert_array_equal(session.run({"x": x})["y"], -x, strict=True)


def check_pair(session, p, q):
    a, b = numbers(1, p), numbers(1, q) + 1
    outputs = session.run({"a": a, "b": b})
    assert_array_equal(outputs["u"], -a, strict=True)
    assert_array_equal(outputs["v"], b, strict=True)


def check_positives(session, x):
    assert_array_equal(session.run({"x": x})["y"], x[x > 0], strict=True)


@pytest.mark.parametrize("on_device", [False, True])
def test_each_tier_gives_what_numpy_does(acl, backend, on_device):
    if on_device:
        acl.stand_in_run_on_device()
    session = sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED), dynamic=backend(RANGED))
    for shape in [(2, 4), (4, 8), (1, 3), (3, 5), (2, 4), (9, 2), (5, 33)]:
        check_rows(session, *shape)
    assert acl.stand_in_calls(b"aclmdlGetDatasetTensorDesc") == 2 * 2


@pytest.mark.parametrize("hidden", [0, 1])
def test_batch_gears(backend, hidden):
    model = backend(f"input x 0 -1,5; gears batch 8 1 4; hidden {hidden}; {ROWS_OUTPUTS}")
    session = sw.Session(plan(ROWS.replace("n, w", "n, 5"), [{"n": n} for n in (1, 4, 8)]), model)
    for n in range(1, 9):
        check_rows(session, n, 5)


def test_image_gears_take_the_height_first(backend):
    model = backend("input x 0 1,3,-1,-1; gears image 4,6 6,4 8,8; output y negate x 0 0")
    gears = [{"h": h, "w": w} for h, w in [(6, 4), (4, 6), (8, 8)]]
    session = sw.Session(plan(negation("1, 3, h, w"), gears), model)
    for h, w in itertools.product([3, 4, 6, 8], repeat=2):
        check_negation(session, 1, 3, h, w)


@pytest.mark.parametrize(
    "inputs",
    [
        f"{PAIR_INPUTS}; gears dims 2,3 4,9",
        f"{PAIR_INPUTS}; order b a; gears dims 3,2 9,4",
        "input b 0 1,-1; input a 0 1,-1; order a b; gears dims 2,3 4,9; hidden 1",
        "input b 0 1,-1; input a 0 1,-1; gears dims 3,2 9,4",
    ],
)
def test_dims_gears_in_any_order_of_inputs(backend, inputs):
    gears = [{"p": 2, "q": 3}, {"p": 4, "q": 9}]
    session = sw.Session(plan(PAIR, gears), backend(f"{inputs}; {PAIR_OUTPUTS}"))
    for p, q in [(2, 3), (1, 2), (4, 9), (3, 3)]:
        check_pair(session, p, q)


def test_gears_that_fit_both_orders_follow_the_plans_flags(backend):
    planned = plan(PAIR, [{"p": 2, "q": 4}, {"p": 4, "q": 2}])
    assert "--input_shape=a:1,-1;b:1,-1" in planned.atc_flags
    inputs = "input b 0 1,-1; input a 0 1,-1; gears dims 2,4 4,2"
    session = sw.Session(planned, backend(f"{inputs}; order a b; {PAIR_OUTPUTS}"))
    check_pair(session, 2, 4)
    check_pair(session, 4, 2)
    with pytest.raises(sw.BackendError, match=r'output "u" is \[1, 4\], but .* is \[1, 2\]'):
        sw.Session(planned, backend(f"{inputs}; order b a; {PAIR_OUTPUTS}"))


def test_an_order_that_cannot_be_told_is_refused(backend):
    planned = plan(PAIR.replace("] b)", "] b, float[7] c)"), [{"p": 2, "q": 4}, {"p": 4, "q": 2}])
    model = backend(f"{PAIR_INPUTS}; input c 0 7; order c a b; gears dims 2,4 4,2; {PAIR_OUTPUTS}")
    with pytest.raises(sw.BackendError, match="several orders of the inputs"):
        sw.Session(planned, model)


def test_a_fixed_input_may_be_left_out_of_input_shape(backend):
    model = backend(f"input a 0 1,7; input b 0 1,-1; order b; gears dims 3 9; {PAIR_OUTPUTS}")
    session = sw.Session(plan(PAIR.replace("1, p", "1, 7"), [{"q": 3}, {"q": 9}]), model)
    check_pair(session, 7, 2)
    check_pair(session, 7, 9)


@pytest.mark.parametrize("inside", ["", "dynamic"])
def test_fixed_shapes_serve_one_gear(backend, inside):
    model = backend(f"input x 0 4,8; {inside}; {ROWS_OUTPUTS}")
    session = sw.Session(plan(ROWS, ROWS_GEARS[1:]), model)
    check_rows(session, 4, 8)
    check_rows(session, 4, 3)


def test_fixed_shapes_serve_a_plan_without_symbols(backend):
    model = backend("input x 0 2,3; output y negate x 2 2")
    check_negation(sw.Session(plan(negation("2, 3")), model), 2, 3)


def test_plans_with_some_of_the_gears_share_a_backend(backend):
    model = backend("input x 0 -1; gears batch 2 4 8 16 32; output y negate x 2 2")
    subsets = [*itertools.combinations([2, 4, 8, 16, 32], 2)] * 2
    sessions = [sw.Session(plan(negation("n"), [{"n": a}, {"n": b}]), model) for a, b in subsets]
    for session, (a, b) in zip(sessions, subsets, strict=True):
        check_negation(session, a)
        check_negation(session, b - 1)


def test_a_range_model_serves_gears_too(backend):
    session = sw.Session(plan(ROWS, ROWS_GEARS), backend(RANGED), dynamic=True)
    check_rows(session, 3, 5)
    check_rows(session, 7, 7)


def test_a_size_outside_the_range_fails_alone(backend):
    session = sw.Session(plan(ROWS), backend(f"input x 0 1~4,1~8; {ROWS_OUTPUTS}"))
    with pytest.raises(sw.BackendError, match=r"(?s)aclmdlExecute returned 100000.*out of range"):
        check_rows(session, 5, 8)
    check_rows(session, 3, 7)


def test_a_dim_that_the_range_model_fixes_is_named(backend):
    session = sw.Session(plan(ROWS), backend(f"input x 0 1,-1; {ROWS_OUTPUTS}"))
    with pytest.raises(sw.BackendError, match=r'cannot take \[2, 3\] for its input "x"'):
        check_rows(session, 2, 3)
    check_rows(session, 1, 3)


@pytest.mark.parametrize("length", ["n", "50"])
def test_outputs_that_depend_on_the_data(acl, backend, length):
    model = backend(f"input x 0 {length.replace('n', '-1')}; {POSITIVES_OUTPUT}")
    session = sw.Session(plan(POSITIVES.replace("[n]", f"[{length}]")), model)
    check_positives(session, numbers(50))
    check_positives(session, numbers(50))
    held = acl.stand_in_live_objects()
    check_positives(session, -abs(numbers(50)))
    check_positives(session, abs(numbers(50)))
    assert acl.stand_in_live_objects() == held


def test_empty_inputs_and_outputs(backend):
    check_rows(sw.Session(plan(ROWS, ranges={"n": (0, 9)}), backend(RANGED)), 0, 3)


@pytest.mark.parametrize("dims", ["scalar", "1"])
def test_a_scalar_may_have_gained_an_axis(backend, dims):
    graph = "g (float x) => (float y) { y = Neg(x) }"
    session = sw.Session(plan(graph), backend(f"input x 0 {dims}; output y negate x 2 2"))
    assert_array_equal(session.run({"x": np.array(3, "f")})["y"], np.array(-3, "f"), strict=True)


@pytest.mark.parametrize(
    ("name", "dtype", "number"),
    [
        ("float16", "float16", 1),
        ("int8", "int8", 2),
        ("int32", "int32", 3),
        ("uint8", "uint8", 4),
        ("int16", "int16", 6),
        ("uint16", "uint16", 7),
        ("uint32", "uint32", 8),
        ("int64", "int64", 9),
        ("uint64", "uint64", 10),
        ("double", "float64", 11),
        ("bool", "bool", 12),
    ],
)
def test_dtypes(backend, name, dtype, number):
    graph = f"g ({name}[n] x) => ({name}[?] y) {{ y = Identity(x) }}"
    model = backend(f"input x {number} -1; gears batch 4 8; output y copy x 2 2")
    x = np.arange(5).astype(dtype)
    y = sw.Session(plan(graph, [{"n": 4}, {"n": 8}]), model).run({"x": x})["y"]
    assert_array_equal(y, x, strict=True)


@pytest.mark.parametrize(
    ("dims", "label", "layout"),
    [
        ("2,19,n,3", NC1HWC0, NC1HWC0),
        ("2,n,21", FRACTAL_NZ, FRACTAL_NZ),
        ("1,17,2,n,3", NDC1HWC0, NDC1HWC0),
        ("2,5,n,3", NHWC, NHWC),
        ("2,5,n,3", NHWC, ND),
        ("n,7", NHWC, ND),
        ("n,7", NCHW, ND),
        # The smaller gear is a cube, whose dims read both ways.
        ("1,4,n,4", NHWC, NHWC),
        ("1,4,n,4", NHWC, ND),
    ],
)
def test_output_formats(backend, dims, label, layout):
    text = f"input x 0 {dims.replace('n', '-1')}; output y negate x {label} {layout}"
    planned = plan(negation(dims), [{"n": 4}, {"n": 20}])
    geared = sw.Session(planned, backend(f"{text}; gears dims 4 20"), dynamic=backend(text))
    ranged = sw.Session(plan(negation(dims)), backend(text))
    for session, n in itertools.product([geared, ranged], [3, 4, 17, 20, 33]):
        check_negation(session, *map(int, dims.replace("n", str(n)).split(",")))


@pytest.mark.parametrize("length", ["-1", "1~4"])
def test_a_range_model_is_described_without_its_padding(backend, length):
    model = backend(f"input x 0 1,3,{length},2; output y negate x {NC1HWC0} {NC1HWC0}")
    session = sw.Session(plan(negation("1, 3, n, 2")), model)
    check_negation(session, 1, 3, 4, 2)
    check_negation(session, 1, 3, 3, 2)


@pytest.mark.parametrize(
    "text",
    [
        f"{PAIR_INPUTS}; output Case:0:v copy b 2 2; output a:b:1:u negate a 2 2",
        f"{PAIR_INPUTS}; output v copy b 2 2; output fused:0 negate a 2 2",
        f"{PAIR_INPUTS}; output first:v negate a 2 2; output second:u copy b 2 2",
        "input i 0 1,-1; input j 0 1,-1; output k negate i 2 2; output l copy j 2 2",
    ],
)
def test_names_decide_and_then_the_order(backend, text):
    check_pair(sw.Session(plan(PAIR), backend(text)), 3, 3)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"input z 0 1; {GEARED}", "it has 2 inputs, but the plan has 1"),
        (GEARED.rpartition(";")[0], "it has 1 output, but the plan has 2"),
        (GEARED.replace("x 0", "x 1"), 'input "x" is float16, but the plan\'s is float32'),
        (GEARED.replace("x 0", "x 13"), "aclDataType 13, which is not supported"),
        (GEARED.replace("-1,-1", "-1,-1,1"), r'input "x" is \[-1, -1, 1\], but'),
        (GEARED.replace("4,8", "4,9"), r"lacks the gear n=4, w=8; its own are \[2, 4\], \[4, 9\]"),
        (f"input x 0 -1,-1; gears image 2,4 8,4; {ROWS_OUTPUTS}", "lacks the gear n=4, w=8"),
        (f"input x 0 4,8; {ROWS_OUTPUTS}", r"the gear n=2, w=4 needs \[2, 4\]"),
        (GEARED.replace("sum", "copy"), r'output "s" is \[2, 4\], but the plan\'s is \[2\]'),
        (GEARED.replace("negate x 2", f"negate x {NC1HWC0}"), r"is \[2, 4\] in NC1HWC0"),
        (GEARED.replace("negate x 2", f"negate x {NC1HWC0_C04}"), "aclFormat 12"),
    ],
)
def test_a_model_that_does_not_suit_the_plan_is_refused(acl, backend, text, why):
    with pytest.raises(sw.BackendError, match=f"does not suit the plan: .*{why}"):
        sw.Session(plan(ROWS, ROWS_GEARS), backend(text))
    assert acl.stand_in_calls(b"aclmdlExecute") == 0


@pytest.mark.parametrize(
    ("text", "why"), [(GEARED, "has gears"), (f"input x 0 4,8; {ROWS_OUTPUTS}", "has fixed shapes")]
)
def test_the_dynamic_tier_needs_ranges(backend, text, why):
    with pytest.raises(sw.BackendError, match=f"{why}, but the dynamic tier"):
        sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED), dynamic=backend(text))


def test_what_cannot_be_opened(backend, om, tmp_path):
    with pytest.raises(sw.BackendError, match=r"cannot load ACL: .*absent\.so"):
        sw.AclBackend(om(GEARED), library=tmp_path / "absent.so")
    with pytest.raises(sw.BackendError, match=r"is not ACL.*no aclInit"):
        sw.AclBackend(om(GEARED), library=sw._core.__file__)
    with pytest.raises(sw.BackendError, match=r"absent\.om.*145002.*cannot be opened"):
        sw.AclBackend(tmp_path / "absent.om", library=LIBRARY)
    with pytest.raises(sw.BackendError, match=r"145006.*is no \.om"):
        backend("nonsense")
    with pytest.raises(sw.BackendError, match=r"aclrtCreateContext returned 107001"):
        backend(GEARED, device=2)
    with pytest.raises(sw.UsageError, match="negative"):
        backend(GEARED, device=-1)


@pytest.mark.parametrize(
    ("code", "meaning"),
    [
        (
            507015,
            "ACL_ERROR_RT_AICORE_EXCEPTION: An AI Core kernel failed, most often by an access "
            "out of range or out of alignment",
        ),
        (123456, "see aclError in CANN's manual"),
    ],
)
def test_an_error_has_the_call_the_code_its_meaning_and_acls_text(acl, om, code, meaning):
    path = om(GEARED)
    session = sw.Session(plan(ROWS, ROWS_GEARS), sw.AclBackend(path, library=LIBRARY))
    acl.stand_in_fail(b"aclmdlExecute", code, 0)
    # A new thread has no context, and ACL's complaint about that must not be part of it.
    with ThreadPoolExecutor(1) as pool, pytest.raises(sw.BackendError) as caught:
        pool.submit(check_rows, session, 2, 4).result()
    assert str(caught.value) == (
        f'ACL failed on "{path}": aclmdlExecute returned {code} ({meaning})\n'
        "  aclmdlExecute: injected"
    )


FALLIBLE = """aclInit aclrtCreateContext aclrtGetRunMode aclrtMalloc aclrtMemcpy aclCreateDataBuffer
    aclCreateTensorDesc aclGetTensorDescDimV2 aclmdlCreateDataset aclmdlAddDatasetBuffer
    aclmdlSetDatasetTensorDesc aclmdlGetDatasetTensorDesc aclmdlLoadFromFile aclmdlExecute
    aclmdlCreateDesc aclmdlGetDesc aclmdlGetInputDims aclmdlGetOutputDims aclmdlGetCurOutputDims
    aclmdlGetInputIndexByName aclmdlGetDynamicBatch aclmdlGetDynamicHW aclmdlSetInputDynamicDims
    aclmdlGetInputDynamicGearCount aclmdlGetInputDynamicDims"""


@pytest.mark.parametrize("function", FALLIBLE.split())
def test_any_call_may_fail_and_the_next_try_works(acl, backend, function):
    planned, errors = plan(ROWS, ROWS_GEARS), []

    def retried(step, *arguments):
        try:
            return step(*arguments)
        except sw.BackendError as error:
            errors.append(str(error))
        return step(*arguments)

    def serve():
        session = sw.Session(planned, retried(backend, GEARED), dynamic=retried(backend, RANGED))
        retried(check_rows, session, 2, 3)
        retried(check_rows, session, 5, 9)

    serve()
    calls = acl.stand_in_calls(function.encode())
    for skipped in range(calls):
        acl.stand_in_fail(function.encode(), 500002, skipped)
        serve()
    assert len(errors) == calls > 0
    assert all(f"{function} returned" in error for error in errors)


def test_a_context_that_cannot_be_set_fails_the_request_alone(acl, backend):
    session = sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED), dynamic=backend(RANGED))
    acl.stand_in_fail(b"aclrtSetCurrentContext", 507899, 0)
    with pytest.raises(sw.BackendError, match="aclrtSetCurrentContext returned 507899"):
        check_rows(session, 5, 9)
    check_rows(session, 5, 9)


def test_what_a_failed_run_allocated_is_freed(acl, backend):
    session = sw.Session(plan(POSITIVES), backend(f"input x 0 -1; {POSITIVES_OUTPUT}"))
    check_positives(session, numbers(9))
    held = acl.stand_in_live_objects()
    acl.stand_in_fail(b"aclmdlExecute's end", 507011, 0)
    with pytest.raises(sw.BackendError, match="507011"):
        check_positives(session, numbers(9))
    assert acl.stand_in_live_objects() == held


def test_warm_requests_allocate_no_device_memory(acl, backend):
    session = sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED), dynamic=backend(RANGED))
    for shape in [(1, 1), (5, 9), (5, 9)]:
        check_rows(session, *shape)
    warm = acl.stand_in_calls(b"aclrtMalloc"), acl.stand_in_live_objects()
    for shape in [(2, 4), (4, 8), (3, 3), (5, 9), (5, 8)]:
        check_rows(session, *shape)
    assert (acl.stand_in_calls(b"aclrtMalloc"), acl.stand_in_live_objects()) == warm


def test_a_full_device_is_reported_by_the_pool_which_first_gives_back(acl, backend):
    acl.stand_in_limit_memory(c_size_t(100_000))
    session = sw.Session(plan(ROWS), backend(RANGED))
    check_rows(session, 1, 1)
    with pytest.raises(sw.OutOfMemoryError, match=r'output "Neg:0:y" asked .* no room.*input "x"'):
        check_rows(session, 1, 15_000)
    check_rows(session, 1, 10_000)


def test_capacity_counts_what_aclrtmalloc_really_takes(acl, backend):
    # Three buffers of the smallest class, each with 32 bytes more.
    needed = 3 * (256 + 32)
    enough, short = (
        sw.Session(plan(ROWS), backend(RANGED, capacity=room)) for room in (needed, needed - 1)
    )
    # ACL allocates the outputs of the first request.
    check_rows(enough, 2, 3)
    check_rows(enough, 2, 3)
    assert acl.stand_in_memory_in_use() == needed
    with pytest.raises(sw.OutOfMemoryError, match="capacity"):
        check_rows(enough, 2, 300)
    check_rows(short, 2, 3)
    with pytest.raises(sw.OutOfMemoryError, match="capacity"):
        check_rows(short, 2, 3)


def test_threads_share_models_and_another_may_unload_them(backend):
    sessions = [sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED), dynamic=backend(RANGED))]
    shapes = [*itertools.product(range(1, 7), range(1, 11))] * 5
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda shape: check_rows(sessions[0], *shape), shapes))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sessions.clear).result()


def test_the_applications_own_use_of_acl_is_left_as_it_was(acl, backend):
    own, current = c_void_p(), c_void_p()

    def is_as_it_was():
        assert acl.aclrtGetCurrentContext(byref(current)) == 0
        return current.value == own.value and acl.stand_in_initialisations() == 1

    assert acl.aclInit(None) == acl.aclrtCreateContext(byref(own), 1) == 0
    session = sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED))
    assert is_as_it_was()
    check_rows(session, 2, 3)
    assert is_as_it_was()
    acl.stand_in_fail(b"aclmdlExecute", 507011, 0)
    with pytest.raises(sw.BackendError):
        check_rows(session, 2, 3)
    assert is_as_it_was()
    acl.stand_in_fail(b"aclrtGetRunMode", 500003, 0)
    with pytest.raises(sw.BackendError):
        backend(GEARED)
    assert is_as_it_was()
    del session
    gc.collect()
    assert acl.stand_in_live_objects() == 1
    assert is_as_it_was()
    assert acl.aclrtDestroyContext(own) == acl.aclFinalize() == 0
    check_rows(sw.Session(plan(ROWS, ROWS_GEARS), backend(GEARED)), 2, 3)


def test_the_stand_in_refuses_a_careless_caller(acl, om):
    def make(name, *arguments):
        function = getattr(acl, name)
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def add(dataset, data, size):
        assert acl.aclmdlAddDatasetBuffer(dataset, make("aclCreateDataBuffer", data, size)) == 0

    def set_batch(batch):
        return acl.aclmdlSetDynamicBatchSize(model, inputs, c_size_t(1), c_uint64(batch))

    def run():
        assert acl.aclmdlExecute(model, inputs, outputs) == 0
        assert acl.aclrtMemcpy(host, size, y, size, 2) == 0
        return list(host)

    path = bytes(om("input x 0 -1; gears batch 1 2; output y negate x 2 2"))
    model, size, host = c_uint32(), c_size_t(8), (ctypes.c_float * 2)(1, 2)
    context, x, y, hidden = (c_void_p() for _ in range(4))
    assert acl.aclmdlLoadFromFile(path, byref(model)) == 100001
    assert acl.aclInit(None) == 0
    assert acl.aclmdlLoadFromFile(path, byref(model)) == 107002
    assert acl.aclrtCreateContext(byref(context), 0) == 0
    assert acl.aclmdlLoadFromFile(path, byref(model)) == 0
    assert [acl.aclrtMalloc(byref(data), size, 0) for data in (x, y, hidden)] == [0, 0, 0]
    assert [acl.aclrtMemcpy(x, size, host, size, kind) for kind in (2, 1)] == [100000, 0]
    inputs, outputs = make("aclmdlCreateDataset"), make("aclmdlCreateDataset")
    add(inputs, x, size)
    add(outputs, y, size)
    assert acl.aclmdlExecute(model, inputs, outputs) == 100000
    add(inputs, hidden, size)
    assert run() == [-1, -2]
    assert [set_batch(3), set_batch(1)] == [145013, 0]
    first, garbage = run()
    assert first == -1
    assert garbage > 1e30
    assert acl.aclrtMemcpy(hidden, size, host, size, 1) == 100000
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(set_batch, 1).result() == 107002
    assert len(acl.stand_in_faults().splitlines()) == 7
    acl.stand_in_reset()


@pytest.fixture
def replay(tmp_path):
    model = support.save_model(support.parse_model(ROWS), tmp_path / "model.onnx")
    sw.load(model).plan(ROWS_GEARS).save(tmp_path / "model.plan")
    command = ["replay", model, "--plan", tmp_path / "model.plan"]
    env = {"SHAPEWRIGHT_ACL": str(LIBRARY), "STAND_IN_AUDIT": "1"}
    return lambda *flags, status: support.run(*command, *flags, status=status, env=env)


def test_replay_verifies_a_model(replay, om, tmp_path):
    traffic = tmp_path / "traffic.csv"
    traffic.write_text("n,w\n2,4\n3,5\n6,9\n")
    flags = [traffic, "--columns", "n,w", "--dynamic-om", om(RANGED), "--verify"]
    assert "through ACL" in replay("--om", om(GEARED), *flags, status=0).stdout
    replay("--om", om(GEARED.replace("negate", "copy")), *flags, status=1)


def test_the_manuals_command(replay, om):
    command = "shapewright replay model.onnx --plan model.plan --om model.om --verify"
    assert command in (support.ROOT / "docs" / "runtime.md").read_text()
    assert "through ACL" in replay("--om", om(GEARED), "--verify", status=0).stdout


@pytest.mark.parametrize(
    ("text", "status"), [(GEARED, 0), (RANGED + "; nonsense", 2), (GEARED.replace("4,8", "4,9"), 2)]
)
def test_replay_finalises_acl(replay, om, text, status):
    done = replay("--om", om(text), "--dynamic-om", om(RANGED), status=status)
    assert done.stderr.endswith("initialisations at exit: 0\n")
    assert "warning" not in done.stderr


def test_the_library_that_replaces_libascendcl_is_found(om, tmp_path):
    (tmp_path / "lib64").mkdir()
    (tmp_path / "lib64" / "libacl_mdl.so").symlink_to(LIBRARY)
    model = support.save_model(support.parse_model(ROWS), tmp_path / "model.onnx")
    sw.load(model).plan(ROWS_GEARS).save(tmp_path / "model.plan")
    env = {"SHAPEWRIGHT_ACL": "", "LD_LIBRARY_PATH": "", "ASCEND_HOME_PATH": str(tmp_path)}
    flags = ["--plan", tmp_path / "model.plan", "--om", om(GEARED)]
    support.run("replay", model, *flags, status=0, env=env)


def test_replay_names_a_missing_gear(replay, om):
    done = replay("--om", om(GEARED.replace("4,8", "4,9")), status=2)
    assert "lacks the gear n=4, w=8" in done.stderr
