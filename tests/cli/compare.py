"""Holds what `shapewright infer` says of a model against real runs of it."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx

import runtime
from formula import evaluate
from graph_text import symbols_of
from runtime import Outcome, Sizes
from runtime_quirks import is_lenient, is_miscomputed, is_strict
from support import infer, save_model

Answer = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


@dataclass
class Comparison:
    faults: list[Fault] = field(default_factory=list)
    #: How many sizes ran, and how many both sides refused.
    ran: int = 0
    refused: int = 0

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults[:6]))


def with_definitions(answer: Answer, sizes: Sizes) -> Sizes:
    """Adds the symbols that stand for formulas too long to spell out."""
    known = dict(sizes)
    for symbol in answer["symbols"]:
        if (value := evaluate(symbol.get("definition"), known)) is not None:
            known[symbol["name"]] = value
    return known


def broken_constraint(answer: Answer, sizes: Sizes) -> dict[str, str] | None:
    """The first constraint that these sizes do not meet."""
    known = with_definitions(answer, sizes)
    for constraint in answer["constraints"]:
        value = evaluate(constraint["expr"], known)
        if value is not None and value != 1:
            return constraint
    return None


def first_error(answer: Answer) -> dict[str, str] | None:
    return next((d for d in answer["diagnostics"] if d["severity"] == "error"), None)


def breaks_a_bound(answer: Answer, stated: Answer, shape: Sequence[int], sizes: Sizes) -> bool:
    """Whether a dim that the data decide lies outside what is promised of it."""
    real = dict(zip(stated["shape"] or (), shape, strict=False))
    for symbol in answer["symbols"]:
        if symbol["kind"] == "data" and symbol["name"] in real:
            size, bound = real[symbol["name"]], evaluate(symbol["bound"], sizes)
            if size < (symbol["min"] or 0) or (bound is not None and size > bound):
                return True
    return False


def choose_sizes(
    answer: Answer, starts: list[Sizes], pool: Sequence[int], count: int
) -> list[Sizes]:
    """Sizes that the answer accepts, and as many that it refuses though they are close to those."""
    rng = random.Random(0)
    symbols = list(starts[0])
    accepted: list[Sizes] = []
    refused: list[Sizes] = []
    for attempt in range(40 * count if symbols else 1):
        if attempt < len(starts):
            sizes = starts[attempt]
        else:
            sizes = dict(rng.choice(accepted or refused))
            for _ in range(rng.randint(1, 2 if accepted else len(symbols))):
                symbol, size = rng.choice(symbols), rng.choice(pool)
                # Sizes that are equal often have to stay so.
                twins = [s for s in symbols if sizes[s] == sizes[symbol] and rng.random() < 0.5]
                sizes.update(dict.fromkeys([symbol, *twins], size))
        group = refused if broken_constraint(answer, sizes) else accepted
        if sizes not in group:
            group.append(sizes)
        if len(accepted) >= count and attempt > 4 * count:
            break
    spread = rng.sample(accepted[1:], min(count - 1, len(accepted[1:])))
    return accepted[:1] + spread + refused[-count:]


@dataclass
class Judge:
    """Judges answers about one model."""

    model: onnx.ModelProto
    open_tensors: Collection[str]

    def faults(self, answer: Answer, sizes: Sizes, outcome: Outcome) -> Iterator[Fault]:
        refusal = broken_constraint(answer, sizes) or first_error(answer)
        if outcome.error is not None:
            if not refusal and not is_strict(outcome):
                yield Fault("missed", f"{sizes} is accepted, but {outcome.error}")
        elif is_miscomputed(self.model, sizes, outcome):
            return
        elif not refusal:
            yield from self.tensor_faults(answer, sizes, outcome)
        elif not is_lenient(self.model, refusal["node"] or "", sizes, outcome):
            yield Fault("false alarm", f"{sizes} runs, but is refused by {refusal}")

    def tensor_faults(self, answer: Answer, sizes: Sizes, outcome: Outcome) -> Iterator[Fault]:
        known = with_definitions(answer, sizes)
        for name, (dtype, shape) in outcome.tensors.items():
            stated = answer["tensors"][name]
            if stated.get("kind", "tensor") != "tensor":
                continue
            dims = stated["shape"] and [evaluate(dim, known) for dim in stated["shape"]]
            detail = f"{name} is {dtype}{list(shape)} at {sizes}, not {dims} from {stated}"
            is_wrong = dims is not None and (
                len(dims) != len(shape)
                or any(dim not in (None, real) for dim, real in zip(dims, shape, strict=True))
            )
            if is_wrong or stated["dtype"] != dtype or breaks_a_bound(answer, stated, shape, sizes):
                yield Fault("wrong", detail)
                return
            if (dims is None or None in dims) and name not in self.open_tensors:
                yield Fault("open", detail)
                return


def compare(
    model: onnx.ModelProto,
    folder: Path,
    pool: Sequence[int],
    *,
    start: Sizes | None = None,
    open_tensors: Collection[str] = (),
    reference: bool = False,
    count: int = 8,
    thorough: bool = True,
) -> Comparison:
    """Compares at sizes from `pool`, with ranges that admit 0 if it does.

    `thorough` adds the default ranges, which give other formulas, and concrete sizes.
    """
    path = save_model(model, folder / "model.onnx")
    symbols = symbols_of(model)
    judge = Judge(model, open_tensors)
    positive = [size for size in pool if size > 0]
    passes: list[tuple[Sequence[int], list[str]]] = []
    if 0 in pool and symbols:
        passes.append((pool, [f"--range={symbol}=0.." for symbol in symbols]))
    if thorough or not passes:
        passes.append((positive, []))

    result = Comparison()
    for sizes_to_try, flags in passes:
        answer = infer(path, *flags).json
        assert "tensors" in answer, answer
        starts: list[Sizes] = [start] if start else []
        starts += [dict.fromkeys(symbols, size) for size in reversed(sizes_to_try)]
        all_sizes = choose_sizes(answer, starts, sizes_to_try, count)
        runs = list(zip(all_sizes, runtime.run(model, all_sizes, reference), strict=True))
        for sizes, outcome in runs:
            result.faults += judge.faults(answer, sizes, outcome)
            result.ran += outcome.error is None
            result.refused += outcome.error is not None and bool(broken_constraint(answer, sizes))
        if thorough and symbols:
            # One pass takes a size that is refused, if there is any, and the other one that is not.
            result.faults += concrete_faults(judge, path, *runs[len(runs) // 3 if flags else -1])
    return result


def concrete_faults(judge: Judge, path: Path, sizes: Sizes, outcome: Outcome) -> Iterator[Fault]:
    done = infer(path, "--dims", ",".join(f"{symbol}={size}" for symbol, size in sizes.items()))
    answer = {**done.json, "constraints": []}
    error = first_error(answer)
    if done.status != (1 if error else 0) or (error and error["code"] != "illegal-size"):
        yield Fault("status", f"--dims {sizes} exits with {done.status} and {error}")
    for fault in judge.faults(answer, sizes, outcome):
        yield Fault(fault.kind, f"with --dims, {fault.detail}")
    for name, tensor in answer["tensors"].items():
        if not error and any(dim in sizes for dim in tensor["shape"] or ()):
            yield Fault("open", f"with --dims {sizes}, {name} is {tensor}")
