"""Operators on strings. A case whose name ends in "portable" must also export to ONNX."""

import numpy as np
import tensorflow as tf
from cases import INF, NAN, case, const, each, fed, graph, iota, long, op, typed

WORDS = ["", "Cat", "two words", "naïve", "日本語", "a🙂b"]
GRID = [["a", "", "É"], ["bc", "d", "日"]]
RAW = [b"", b"a\0b", b"\xff", b"Caf\xe9 x", b"\xe6\x97", b"\x80\x80a", b"\xed\xa0\x80", b"\t\x1f"]
MIXED = [*(word.encode() for word in WORDS), *RAW]
LINES = ["", " a  é ", ",a,,b,", "one\ttwo\nthree\v4", "x  "]
NO_STRINGS = np.array([], bytes)

# Strings that core's operators move and compare.
case("Equal.strings_portable", GRID, ["a", "d", "É"])
case("PadV2.strings_portable", GRID, const([[1, 0], [0, 2]]), "?")
case("GatherV2.strings_portable", GRID, [1, 0, 1], const(0))
case("Tile.strings_portable", GRID, const([2, 1]))
case("Unique.strings_portable", ["b", "", "b", "a", ""])
case("Fill.strings_portable", const([40, 20]), const("é"))
graph(
    "strings_in_a_list_portable", lambda x: tf.map_fn(lambda row: row[::-1] + row[0], x), fed(GRID)
)
graph(
    "strings_in_a_loop_portable",
    lambda x: tf.while_loop(lambda i, _: i < 3, lambda i, s: (i + 1, s + x[i]), (0, "")),
    WORDS,
)

case("Add.strings_portable", GRID, ["1", "", "3"])
case("StringJoin.portable", (GRID, "-", GRID), separator=", ")
case("ReduceJoin.portable", GRID, const(-1), separator=" ", keep_dims=True)
case("ReduceJoin.first_axis_fastest", GRID, const([0, 1]), separator=",")
case("ReduceJoin.nothing_portable", NO_STRINGS.reshape(2, 0), const(1))
case("UnsortedSegmentJoin.portable", WORDS, [3, 0, 0, 1, 3, 3], 5, separator="+")
case("UnsortedSegmentJoin.rows", GRID, [1, 1], 2, separator="+")
case("UnsortedSegmentJoin.outside", WORDS[:2], [0, 2], 2, fails="not in [0, 2)")

case("StringSplit.portable", LINES, const(" ,"))
case("StringSplit.with_empty", LINES, " ,", skip_empty=False)
case("StringSplit.bytes", LINES, "")
case("StringSplitV2.whitespace_portable", LINES, const(""))
case("StringSplitV2.separator_portable", LINES, const(","))
case("StringSplitV2.limited_portable", LINES, const(","), maxsplit=2)
case("StringSplitV2.limited_whitespace", LINES, "", maxsplit=1)
case("StringSplitV2.not_at_all_portable", LINES, const(","), maxsplit=0)
case("StringSplitV2.no_rows_portable", NO_STRINGS, const("ab"))
for label, widths, pad, short in [
    ("portable", [2, 1], 0, False),
    ("padded", [1, 3], -1, False),
    ("short", [6], 1, True),
]:
    case(
        f"StringNGrams.{label}",
        WORDS,
        long([0, 4, 4, 5, 6]),
        separator=" ",
        ngram_widths=widths,
        left_pad="<",
        right_pad="/>",
        pad_width=pad,
        preserve_short_sequences=short,
    )

each("StringLower.portable StringUpper.portable", [*WORDS, "É [@`{]"])
each("StringLower.bytes StringUpper.bytes", const(RAW))
each("StringStrip StringLength", [*RAW, b" \v x\r\n"])
each(
    "StringLower.unicode StringUpper.unicode",
    ["Straße ΟΔΟΣ ΣΟΦΟΣ İ ﬁn".encode(), *RAW],  # noqa: RUF001
    encoding="utf-8",
)
case("StringLength.characters", MIXED, unit="UTF8_CHAR")
case("Substr", WORDS[1:4], [[1, -2, 3], [0, 0, -3]], [[9, 1, 1], [-1, 0, 2]])
case("Substr.characters", WORDS[2:], [1, -3, 3, -2], [-1, 2, 1, 9], unit="UTF8_CHAR")
case("Substr.outside", WORDS, 1, 1, fails="is outside")

case("RegexFullMatch.portable", WORDS, const(r"\pL*"))
case("StaticRegexFullMatch", MIXED, pattern=r"\w*|.{3}")
case("RegexReplace", WORDS, r"(\w)(\w)", r"\2\1", replace_global=False)
case("StaticRegexReplace", MIXED, pattern=r"a*|[^\w]", rewrite=r"<\0>")
case("RegexFullMatch.broken", WORDS, "(", fails="is no regular expression")

FLOATS = [0.0, -0.0, 0.5, 2.5, 1e-7, 123456789.0, 1e20, INF, -INF, NAN]
case("AsString.portable", long([0, -(2**63), 2**63 - 1]))
case("AsString.unsigned", typed(np.uint64, [7, 2**64 - 1]), width=3, fill="0")
case("AsString.booleans_portable", [True, False])
case("AsString.floats", FLOATS)
case("AsString.scientific", FLOATS, scientific=True, precision=2, width=10, fill="-")
case("AsString.shortest", typed(np.float16, FLOATS[:4]), shortest=True)
case("StringToNumber.portable", ["1.5", "-2e3", "7"])
case("StringToNumber.spellings", [" 1.5 ", "+2", ".5", "0x1A", "-Infinity", "NaN", "1e50", "1e-60"])
case("StringToNumber.integers", [" 12", "-9007199254740993", "010"], out_type=tf.int64)
case("StringToNumber.too_large", ["2147483648"], out_type=tf.int32, fails="is no int32")
case(
    "StringFormat.shown",
    (iota(2, 3, 3), [0.1, 1e-7, 1234567.0], ['é"\n', ""], "plain", True, typed(np.float64, 1 / 3)),
    template="%s, %s <%s> %s %s %s.",
    summarize=1,
)
case("StringFormat.no_elements", (iota(2, 0),), summarize=-1)

# Each hash function changes its method at several lengths.
LENGTHS = [0, 1, 3, 4, 7, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 200]
MESSAGES = [bytes((37 * i + n) % 256 for i in range(n)) for n in LENGTHS]
each("StringToHashBucket StringToHashBucketFast", MESSAGES, num_buckets=2**63 - 1)
case("StringToHashBucketStrong", MESSAGES, num_buckets=1000003, key=[-5, 2**62 + 1])
case("Fingerprint", WORDS, const("farmhash64"))
case("Fingerprint.rows", GRID, const("farmhash64"))
case("Fingerprint.numbers", iota(2, 3), const("farmhash64"))

INDICES, SHAPE = long([[0, 0], [0, 1], [1, 0]]), long([2, 2])
COLUMNS = ((INDICES, INDICES), (WORDS[:3], long([-7, 0, 2**40])), (SHAPE, SHAPE))
case(
    "SparseCross",
    *COLUMNS,
    (GRID,),
    hashed_output=True,
    num_buckets=0,
    hash_key=956888297470,
    out_type=tf.int64,
    internal_type=tf.int64,
)
case("SparseCrossV2", *COLUMNS, (GRID,), "+")
case(
    "SparseCrossHashed", *COLUMNS, (long([[3], [4]]),), long(99), const(False), const(long([1, 2]))
)
case("SparseCrossHashed.strong", *COLUMNS, (GRID,), long(0), const(True), const(long([137, 91])))
for hashed in [False, True]:
    case(
        f"RaggedCross.{'hashes' if hashed else 'text'}",
        (long([5, -6, 7]),),
        ([0, 1, 3],),
        (INDICES,),
        (WORDS[:3],),
        (SHAPE,),
        (GRID,),
        input_order="DRS",
        hashed_output=hashed,
        num_buckets=1000 * hashed,
        hash_key=12345,
        out_values_type=tf.int64 if hashed else tf.string,
        out_row_splits_type=tf.int32,
    )

case("UnicodeDecode", MIXED, input_encoding="UTF-8", Tsplits=tf.int32)
case(
    "UnicodeDecode.strict", RAW, input_encoding="UTF-8", errors="strict", fails="invalid character"
)
case("UnicodeDecode.latin", WORDS, input_encoding="latin1", refused="the encoding 'latin1'")
case(
    "UnicodeDecodeWithOffsets",
    MIXED,
    input_encoding="UTF-8",
    errors="ignore",
    replace_control_characters=True,
)
CODES = [0, 0x7FF, 0x800, 0x10FFFD, 0xD800, 0x110000, -1, 0xFFFE, 0xFDD0]
case("UnicodeEncode", CODES, long([0, 3, 3, 9]), output_encoding="UTF-8")
case("UnicodeEncode.ignored", CODES[5:], long([0, 4]), output_encoding="UTF-8", errors="ignore")
case(
    "UnicodeEncode.surrogates",
    [0xD83D, 0xDE00],
    long([0, 2]),
    output_encoding="UTF-8",
    errors="ignore",
    refused="cannot be ignored",
)
case("UnicodeScript", [[-1, 0, 0x41, 0x300], [0x416, 0x4E2D, 0xD800, 0x110000]])
case("UnicodeTranscode.noncharacter", ["a\uffff"], input_encoding="UTF-8", output_encoding="UTF-8")
case("UnicodeTranscode", RAW, input_encoding="UTF-8", output_encoding="UTF-8", replacement_char=63)
graph(
    "string_variable",
    lambda x: op.Add(op.Assign(op.VariableV2(dtype=tf.string, shape=[6]), x), "!"),
    fed(WORDS),
)
