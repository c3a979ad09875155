"""Operators that parse or decode bytes."""

import struct
import zlib
from typing import Any

import numpy as np
import tensorflow as tf
from cases import case, const, empty, graph, long

BYTES = [bytes(range(120, 128)), b"\0\0\x80\x3f\xff\xfe\0\1"]
case("DecodeRaw", BYTES, out_type=tf.int16)
case("DecodeRaw.big_endian", BYTES, out_type=tf.int32, little_endian=False)
case("DecodeRaw.uneven", [b"ab", b"abcd"], out_type=tf.uint8, fails="one length")
case("DecodePaddedRaw", [b"", b"ab", *BYTES], 4, out_type=tf.int16)
case("EncodeBase64", [b"", b"a", b"\xfb\xff", *BYTES], pad=True)
case("DecodeBase64", ["", "YQ", "YQ==", "-__-"])
case("DecodeBase64.not_web_safe", ["+//+"], fails="web-safe")

RECORDS = ["1,2.5,x", "-2,,", ' 3 ,1e2," a,""b"" "']
DEFAULTS = (empty(0, dtype=np.int32), [1.5], ["none"])
case("DecodeCSV", RECORDS, DEFAULTS)
case(
    "DecodeCSV.options",
    ['x;"q";y;NA', "x;NA;y;2.5;z", ";a,b;;"],
    (["none"], [-1.0]),
    field_delim=";",
    use_quote_delim=False,
    na_value="NA",
    select_cols=[1, 3],
)
case("DecodeCSV.too_few", ["1,2"], DEFAULTS, fails="has 2 fields")
case("DecodeCSV.required", [",2,x"], DEFAULTS, fails="field 0 is missing")
graph(
    "ParseTensor",
    lambda x: tf.ensure_shape(tf.io.parse_tensor(x, tf.string), [None]),
    tf.make_tensor_proto(["a", "é"]).SerializeToString(),
)


def feature(values: Any) -> Any:
    if values is None:
        return {}
    kinds = {float: "float_list", int: "int64_list", bytes: "bytes_list"}
    return {kinds[type(values[0])]: {"value": values}}


def example(**values: Any) -> bytes:
    features = {"feature": {key: feature(each) for key, each in values.items()}}
    return bytes(tf.train.Example(features=features).SerializeToString(deterministic=True))


def sequence(steps: int) -> bytes:
    lists: dict[str, Any] = {
        "x": [[0.5 * k, 1.0] for k in range(steps)],
        "ids": [[k] * (k + 1) for k in range(steps)],
    }
    message = tf.train.SequenceExample(
        context={"feature": {"n": feature([steps]), "tags": feature([b"a"] * steps or None)}},
        feature_lists={
            "feature_list": {
                key: {"feature": [feature(v) for v in rows]} for key, rows in lists.items() if rows
            }
        },
    )
    return bytes(message.SerializeToString(deterministic=True))


def parts(parse: Any, *features: Any) -> Any:
    return lambda x: tf.nest.flatten(parse(x, *features), expand_composites=True)


Fixed, Padded = tf.io.FixedLenFeature, tf.io.FixedLenSequenceFeature
Sparse, Ragged = tf.io.VarLenFeature, tf.io.RaggedFeature
EXAMPLES = [
    example(x=[1.0, 2.0], ids=[-1, 2**40], tags=[b"", b"\xff"], more=[1, 2, 3, 4]),
    b"",
    example(x=[3.0, 4.0], n=None, ids=[9]) + example(ids=[5], more=[5, 6]),
]
FEATURES = {
    "x": Fixed([2], tf.float32, [0.5, -1]),
    "n": Fixed([], tf.int64, -7),
    "tags": Sparse(tf.string),
    "more": Padded([2], tf.int64, True, -1),
    "ids": Ragged(tf.int64),
}
graph("ParseExampleV2", parts(tf.io.parse_example, FEATURES), EXAMPLES)
graph("ParseExampleV2.single", parts(tf.io.parse_single_example, FEATURES), EXAMPLES[0])
for label, rows, wanted, message in [
    ("required", EXAMPLES, Fixed([2], tf.float32), "'x' of row 1: it is missing"),
    ("wrong_size", EXAMPLES, Fixed([], tf.float32, 0), "has 2 values, but must have 1"),
    ("wrong_kind", EXAMPLES, Sparse(tf.int64), "holds float32"),
    ("truncated", [example(a=[b"text"])[:-3]], Sparse(tf.float32), "not a serialized tf.Example"),
]:
    graph(f"ParseExampleV2.{label}", parts(tf.io.parse_example, {"x": wanted}), rows, fails=message)
NO_NAMES = const(np.array([], bytes))
TYPES: dict[str, Any] = {"sparse_types": [tf.int64], "dense_shapes": [[2]]}
case("ParseExample", EXAMPLES, NO_NAMES, (const("ids"),), (const("x"),), ([7.0, 8.0],), **TYPES)
case(
    "ParseSingleExample",
    EXAMPLES[2],
    (empty(0),),
    num_sparse=1,
    sparse_keys=["ids"],
    dense_keys=["x"],
    **TYPES,
)

SEQUENCES = [sequence(2), sequence(0), sequence(3)]
CONTEXT = {"n": Fixed([], tf.int64), "tags": Sparse(tf.string)}
LISTS = {"x": Padded([2], tf.float32, True), "ids": Sparse(tf.int64)}
graph("ParseSequenceExampleV2", parts(tf.io.parse_sequence_example, CONTEXT, LISTS), SEQUENCES)
graph(
    "ParseSequenceExampleV2.ragged",
    parts(tf.io.parse_sequence_example, {"tags": Ragged(tf.string)}, {"ids": Ragged(tf.int64)}),
    SEQUENCES,
)
graph(
    "ParseSequenceExampleV2.single",
    parts(tf.io.parse_single_sequence_example, CONTEXT, LISTS),
    SEQUENCES[2],
)
graph(
    "ParseSequenceExampleV2.missing",
    parts(tf.io.parse_sequence_example, {}, {"x": Padded([2], tf.float32)}),
    SEQUENCES,
    fails="the feature list 'x' is missing",
)
OLD: dict[str, Any] = {
    "context_dense_shapes": [[]],
    "feature_list_sparse_types": [tf.int64],
    "feature_list_dense_types": [tf.float32],
    "feature_list_dense_shapes": [[2]],
}
case(
    "ParseSequenceExample",
    SEQUENCES,
    NO_NAMES,
    (long([]),),
    feature_list_dense_missing_assumed_empty=["x"],
    context_sparse_keys=[],
    context_dense_keys=["n"],
    feature_list_sparse_keys=["ids"],
    feature_list_dense_keys=["x"],
    Ncontext_dense=1,
    Nfeature_list_sparse=1,
    Nfeature_list_dense=1,
    **OLD,
)
case(
    "ParseSingleSequenceExample",
    SEQUENCES[0],
    NO_NAMES,
    (),
    (const("n"),),
    (const("ids"),),
    (const("x"),),
    (long([]),),
    const(""),
    **OLD,
)


def png(colour: int, depth: int, row_bytes: int, **chunks: bytes) -> bytes:
    """A picture of two rows and two columns."""
    rows = b"".join(
        b"\0" + bytes((53 * i + 101 * y + 7) % 256 for i in range(row_bytes)) for y in range(2)
    )
    header = struct.pack(">IIBBBBB", 2, 2, depth, colour, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body))
        + name.encode()
        + body
        + struct.pack(">I", zlib.crc32(name.encode() + body))
        for name, body in [
            ("IHDR", header),
            *chunks.items(),
            ("IDAT", zlib.compress(rows, 0)),
            ("IEND", b""),
        ]
    )


def every_way(data: tf.Tensor) -> list[tf.Tensor]:
    return [
        tf.io.decode_png(data, n, dtype) for n in [0, 1, 3, 4] for dtype in [tf.uint8, tf.uint16]
    ]


PALETTE = bytes(range(200, 212))
for label, picture in {
    "grey": png(0, 4, 1),
    "wide": png(2, 16, 12),
    "alpha": png(6, 8, 8),
    "palette": png(3, 2, 1, PLTE=PALETTE),
    "clear_palette": png(3, 2, 1, PLTE=PALETTE, tRNS=b"\x10\x20"),
}.items():
    graph(f"DecodePng.{label}", every_way, picture)
case("DecodePng.truncated", png(2, 8, 6)[:50], fails="truncated")
case("DecodeImage.neither", b"text", fails="not PNG, JPEG or BMP")

WAVES = np.sin(np.arange(9 * 10 * 3).reshape(9, 10, 3) % 31 / 7)
JPEG = tf.io.encode_jpeg(np.uint8(128 + 90 * WAVES), optimize_size=True).numpy()
case("DecodeJpeg", JPEG)
case("DecodeJpeg.accurate", JPEG, dct_method="INTEGER_ACCURATE", fancy_upscaling=False)
case("DecodeJpeg.small_and_grey", JPEG, channels=1, ratio=2)
case("DecodeJpeg.truncated", JPEG[:-30], fails="cannot decode the JPEG")
TABLES = JPEG.index(b"\xff\xdb")
PADDED = JPEG[:TABLES] + b"xx" + JPEG[TABLES:]
case("DecodeJpeg.after_a_warning", PADDED)
case("DecodeJpeg.truncated_after_a_warning", PADDED[:-30], fails="cannot decode the JPEG")
NO_TABLE = JPEG[:TABLES] + b"xx" + JPEG[TABLES + 69 :]
case("DecodeJpeg.broken_after_a_warning", NO_TABLE, fails="cannot decode the JPEG")
case("ExtractJpegShape", JPEG, output_type=tf.int64)
case("DecodeGif.of_a_jpeg", JPEG)
case("DecodeAndCropJpeg", JPEG, [1, 3, 3, 4], channels=3)
case("DecodeImage.jpeg_wide", JPEG, channels=1, dtype=tf.uint16)
case("DecodeImage.jpeg_float", JPEG, channels=1, dtype=tf.float32)
case("DecodeImage.png_float", png(2, 16, 12), dtype=tf.float32)


def bmp(channels: int, height: int) -> bytes:
    """Three pixels wide, so that most rows need padding."""
    size = (3 * channels + 3) // 4 * 4 * abs(height)
    header = struct.pack("<I4xIIiiHH24x", 54 + size, 54, 40, 3, height, 1, 8 * channels)
    return b"BM" + header + bytes(range(size))


case("DecodeBmp", bmp(3, 2))
case("DecodeBmp.downwards", bmp(4, -2))
case("DecodeBmp.from_grey", bmp(1, 2), channels=3)
case("DecodeBmp.truncated", bmp(3, 2)[:-9], fails="truncated")
case("DecodeImage.bmp_float", bmp(4, 2), channels=3, dtype=tf.float32)

WAV = tf.audio.encode_wav(np.float32(WAVES[0, :4, :2]), 8000).numpy()
case("DecodeWav", WAV)
case("DecodeWav.reshaped", WAV, desired_channels=3, desired_samples=6)
case("DecodeWav.truncated", WAV[:-3], fails="no whole chunk 'data'")


def classifier(serialized: tf.Tensor) -> list[tf.Tensor]:
    """A whole served model, with host work before and after its network."""
    wanted = {"size": Fixed([2], tf.float32, [0, 1]), "tag": Fixed([], tf.string, "")}
    features = tf.io.parse_example(serialized, wanted)
    rows = tf.gather(
        [[1.0, -2], [0.5, 3], [-1, 0]], tf.strings.to_hash_bucket_fast(features["tag"], 3)
    )
    scores = tf.matmul(features["size"] + rows, [[1.0, -1], [0.25, 0.5]])
    return [tf.nn.softmax(scores), tf.gather(["no", "yes"], tf.argmax(scores, 1))]


graph(
    "classifier", classifier, [example(size=[4.0, 1.0], tag=[b"a"]), b"", example(size=[-3.0, 0.0])]
)
