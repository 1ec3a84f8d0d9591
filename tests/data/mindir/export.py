"""Exports the tests' networks with MindSpore, and records what it computes for them.

    python export.py [FOLDER [NAME ...]]

Needs the mindspore package, with NumPy 1, which the tests themselves do not.
"""

import json
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
from mindspore import mint, nn, ops


def conv_bn(inputs, outputs, kernel, stride=1, **options):
    conv = nn.Conv2d(inputs, outputs, kernel, stride, **options)
    return nn.SequentialCell(conv, nn.BatchNorm2d(outputs))


class Block(nn.Cell):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.first = conv_bn(inputs, outputs, 3, stride, pad_mode="pad", padding=1)
        self.second = conv_bn(outputs, outputs, 3)
        self.skip = conv_bn(inputs, outputs, 1, stride)
        self.relu = nn.ReLU()

    def construct(self, x):
        y = self.second(self.relu(self.first(x)))
        y += self.skip(x)
        return self.relu(y)


class ResNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(
            conv_bn(3, 2, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, "same"), Block(2, 4, 2)
        )
        self.flatten = nn.Flatten()
        self.head = nn.Dense(4, 10)

    def construct(self, x):
        return self.head(self.flatten(ops.mean(self.body(x), (2, 3), keep_dims=True)))


class Segmenter(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(conv_bn(3, 4, 3, 2), nn.ReLU6(), nn.AvgPool2d(2, 2))
        self.wide = nn.Conv2d(4, 4, 3, dilation=2, group=4, has_bias=True)
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.resize = ops.ResizeBilinearV2(half_pixel_centers=True)
        self.head = nn.Conv2d(8, 21, 1, has_bias=True)

    def construct(self, x):
        low = self.body(x)
        whole = self.resize(self.pool(low), low.shape[2:])
        scores = self.head(ops.cat((self.wide(low), whole), 1))
        scores = ops.interpolate(
            scores, scale_factor=2.0, mode="bilinear", recompute_scale_factor=True
        )
        scores = self.resize(scores, x.shape[2:])
        return scores, ops.argmax(scores, 1)


class Transformer(nn.Cell):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(16, 8)
        self.places = nn.Embedding(64, 8)
        self.qkv = nn.Dense(8, 24)
        self.norm = nn.LayerNorm((8,))
        self.mlp = nn.SequentialCell(nn.Dense(8, 8), nn.GELU(), nn.Dropout(p=0.1))

    def construct(self, ids, mask):
        batch, seq = ids.shape
        x = self.words(ids) + self.places(ops.arange(seq))
        qkv = self.qkv(x).reshape(batch, seq, 3, 2, 4).transpose(2, 0, 3, 1, 4)
        scores = ops.matmul(qkv[0], qkv[1].swapaxes(-1, -2)) / 2.0
        scores = scores + (1.0 - mask[:, None, None, :].astype(ms.float32)) * -1e9
        mixed = ops.matmul(ops.softmax(scores, -1), qkv[2])
        x = self.norm(x + mixed.transpose(0, 2, 1, 3).reshape(batch, seq, -1))
        x = x + self.mlp(x)
        return x, ops.tanh(x[:, 0])


class Encoder(nn.Cell):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 1)

    def construct(self, x):
        return self.encoder(x)


class UNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.enter = nn.Conv2d(3, 2, 3)
        self.down = nn.MaxPool2d(2, 2)
        self.up = nn.Conv2dTranspose(2, 2, 2, 2)
        self.same = nn.Conv2dTranspose(4, 2, 3, 2, pad_mode="pad", padding=1, has_bias=True)
        self.act = nn.LeakyReLU()

    def construct(self, x):
        x = self.act(self.enter(x))
        return ops.sigmoid(self.same(ops.concat((x, self.up(self.down(x))), 1)))


class Recurrent(nn.Cell):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(8, 3, batch_first=True, bidirectional=True)

    def construct(self, x):
        y, (h, _) = self.lstm(x)
        return y, h


class Mint(nn.Cell):
    def __init__(self):
        super().__init__()
        self.linear = mint.nn.Linear(8, 4)

    def construct(self, x):
        y = mint.nn.functional.silu(self.linear(x))
        y = mint.add(y, mint.mean(y, 1, True), alpha=2)
        z = mint.matmul(y, mint.permute(y, (0, 2, 1)))
        z = mint.where(z > 0, mint.nn.functional.softmax(z, -1), z)
        return mint.cat((z, y), 2), mint.sum(mint.unsqueeze(y, 0), 2), mint.flatten(y, 1)


class Slices(nn.Cell):
    def construct(self, x):
        n, c, h, w = x.shape
        a, b = ops.split(x, (1, 2), 1)
        return (
            x[..., ::2, 1:-1],
            x[:, -1, None],
            x[:, :, : h // 2],
            x.reshape(n, c, h * w),
            ops.pad(a, (1, 2, 0, 4)),
            ops.tile(b, (1, 2, 1, 1)),
            ops.stack((a, a), -1).squeeze(1),
            ops.zeros((n, w + 1)),
            ops.eye(h),
            ops.meshgrid(ops.linspace(0, 1, h), ops.linspace(0, 1, w))[1],
            ops.broadcast_to(a, (n, 5, h, w)),
        )


class Pointwise(nn.Cell):
    def construct(self, x):
        y = ops.rsqrt(ops.square(x).mean(-1, True) + 1e-6) * x
        y = ops.masked_fill(ops.clamp(y, -1, 1), x != 0, 0.5)
        return ops.hardswish(y), ops.cumsum(y, 1), ops.max(y, 1)[0], ops.topk(y, 2)[1]


class Branch(nn.Cell):
    def construct(self, x):
        return x[:, :6] if x.shape[1] > 6 else x * 2


class Ruleless(nn.Cell):
    def construct(self, x):
        return ops.relu(ops.diag(x.sum((0, 1))))


IMAGE = {"x": ("float32", ["n", 3, "h", "w"])}
IMAGES = [{"n": 1, "h": 32, "w": 48}, {"n": 2, "h": 37, "w": 21}, {"n": 3, "h": 18, "w": 64}]
EVEN = [{"n": 1, "h": 32, "w": 48}, {"n": 2, "h": 6, "w": 10}]
TOKENS = {"ids": ("int32", ["n", "s"]), "mask": ("int32", ["n", "s"])}
VECTORS = {"x": ("float32", ["n", "s", 8])}
LENGTHS = [{"n": 2, "s": 5}, {"n": 1, "s": 12}, {"n": 3, "s": 7}]
NETWORKS = {
    "resnet": (ResNet, IMAGE, IMAGES),
    "segmenter": (Segmenter, IMAGE, IMAGES),
    "transformer": (Transformer, TOKENS, LENGTHS),
    "unet": (UNet, IMAGE, EVEN),
    "slices": (Slices, IMAGE, IMAGES),
    "mint": (Mint, VECTORS, LENGTHS),
    "pointwise": (Pointwise, VECTORS, LENGTHS),
    "branch": (Branch, VECTORS, LENGTHS),
    "ruleless": (Ruleless, VECTORS, LENGTHS),
    "encoder": (Encoder, VECTORS, LENGTHS),
    "recurrent": (Recurrent, VECTORS, LENGTHS),
}
# Their static exports show nothing new.
ONLY_DYNAMIC = {"encoder", "recurrent", "mint", "pointwise", "branch"}


def results(network, feed):
    outputs = network(*feed)
    return outputs if isinstance(outputs, tuple) else (outputs,)


def survives_padding(network, inputs, at, symbol):
    """For each output: whether zeros at the end of that axis leave the unpadded part as it was."""
    random = np.random.default_rng(0)
    plain, padded = [], []
    for dtype, dims in inputs.values():
        shape = [at.get(d, d) for d in dims]
        x = (random.normal(size=shape) if dtype == "float32" else np.ones(shape)).astype(dtype)
        plain.append(ms.Tensor(x))
        padded.append(ms.Tensor(np.pad(x, [(0, 6 * (d == symbol)) for d in dims])))
    verdicts = []
    for a, b in zip(results(network, plain), results(network, padded), strict=True):
        small, large = (np.array(y.tolist(), float).reshape(y.shape) for y in (a, b))
        part = large[tuple(slice(size) for size in small.shape)]
        limit = 1e-5 * np.abs(small).max()
        verdicts.append(part.shape == small.shape and bool(np.abs(part - small).max() <= limit))
    return verdicts


def export(folder, name, make, inputs, sizes):
    """Writes the static file, at the first size, and the dynamic one."""
    ms.set_seed(0)
    network = make().set_train(False)
    feeds = [
        [ms.Tensor(np.ones([at.get(d, d) for d in dims], dtype)) for dtype, dims in inputs.values()]
        for at in sizes
    ]
    runs = []
    for at, feed in zip(sizes, feeds, strict=True):
        outputs = results(network, feed)
        runs.append({"dims": at, "outputs": [[str(y.dtype).lower(), y.shape] for y in outputs]})
    record = {"inputs": {key: dims for key, (_, dims) in inputs.items()}, "runs": runs}
    record["survives_padding"] = {
        symbol: survives_padding(network, inputs, sizes[0], symbol) for symbol in sizes[0]
    }
    (folder / f"{name}.json").write_text(json.dumps(record) + "\n")
    if name not in ONLY_DYNAMIC:
        ms.export(
            network, *feeds[0], file_name=str(folder / f"{name}_static"), file_format="MINDIR"
        )
    free = [
        ms.Tensor(shape=[None if d in sizes[0] else d for d in dims], dtype=getattr(ms, dtype))
        for dtype, dims in inputs.values()
    ]
    ms.export(network, *free, file_name=str(folder / f"{name}_dynamic"), file_format="MINDIR")


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for chosen in sys.argv[2:] or NETWORKS:
        export(target, chosen, *NETWORKS[chosen])
