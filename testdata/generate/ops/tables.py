"""Lookup tables, in their older and newer operators, that the graph itself fills."""

from typing import Any

import tensorflow as tf
from cases import after, apply, const, graph, iota, long, op

KEYS, QUERIES = ["the", "", "naïve"], [["naïve", "x"], ["", "the"]]
TYPES: dict[str, Any] = {"key_dtype": tf.string, "value_dtype": tf.int64}


def read(version: str, table: Any, write: Any, queries: Any, default: Any) -> Any:
    return after(
        write,
        do=lambda: [
            apply(f"LookupTableFind{version}", table, queries, default),
            apply(f"LookupTableSize{version}", table),
        ],
    )


def add_cases(version: str) -> None:
    def static(keys: Any, values: Any, queries: Any) -> Any:
        table = apply(f"HashTable{version}", **TYPES)
        fill = apply(f"InitializeTable{version}", table, keys, values)
        return read(version, table, fill, queries, long(-1))

    def mutable(keys: Any, values: Any, queries: Any) -> Any:
        table = apply(f"MutableHashTable{version}", **TYPES)
        fill = apply(f"LookupTableImport{version}", table, keys, values)
        change = after(
            fill, do=lambda: apply(f"LookupTableInsert{version}", table, ["x", ""], long([8, 9]))
        )
        listed = after(
            change,
            do=lambda: apply(
                f"LookupTableExport{version}", table, Tkeys=tf.string, Tvalues=tf.int64
            ),
        )
        return [read(version, table, change, queries, long(-1)), tf.sort(listed[1])]

    def vectors(keys: Any, values: Any, queries: Any, default: Any) -> Any:
        table = apply(f"MutableHashTableOfTensors{version}", **TYPES, value_shape=[2])
        fill = apply(f"LookupTableInsert{version}", table, keys, values)
        return read(version, table, fill, queries, default)

    graph(f"HashTable{version}.portable", static, const(KEYS), const(long([7, 5, 6])), QUERIES)
    graph(f"MutableHashTable{version}", mutable, KEYS, long([7, 5, 6]), QUERIES)
    graph(
        f"MutableHashTableOfTensors{version}",
        vectors,
        KEYS,
        long(iota(3, 2)),
        QUERIES,
        long([-1, -2]),
    )

    def from_file(queries: Any) -> Any:
        table = apply(f"HashTable{version}", **TYPES)
        fill = apply(
            f"InitializeTableFromTextFile{version}",
            table,
            "absent.txt",
            key_index=-2,
            value_index=-1,
        )
        return read(version, table, fill, queries, long(-1))

    # testdata/saved_models has the tables that do come from files.
    graph(
        f"InitializeTableFromTextFile{version}", from_file, QUERIES, fails="while the model loads"
    )
    if version:
        graph("HashTableV2.repeated_key", static, ["a", "a"], long([1, 1]), ["a"])
        graph(
            "HashTableV2.conflict",
            static,
            ["a", "a"],
            long([1, 2]),
            ["a"],
            fails="two different values",
        )


def removed(keys: Any, gone: Any) -> Any:
    table = op.MutableHashTableV2(**TYPES)
    fill = op.LookupTableInsertV2(table, keys, long([7, 5, 6]))
    return read(
        "V2", table, after(fill, do=lambda: op.LookupTableRemoveV2(table, gone)), keys, long(0)
    )


def dense(keys: Any, values: Any, queries: Any) -> Any:
    table = op.MutableDenseHashTableV2(long(-1), long(-2), value_dtype=tf.float32)
    return read("V2", table, op.LookupTableInsertV2(table, keys, values), queries, 0.5)


def filled_twice(queries: Any) -> Any:
    table = op.HashTableV2(**TYPES)
    fills = [op.InitializeTableV2(table, KEYS, long([7, 5, 6])) for _ in range(2)]
    return read("V2", table, tf.group(fills), queries, long(-1))


add_cases("")
add_cases("V2")
graph("MutableDenseHashTableV2", dense, long([4, 2, 4]), [1.0, 2, 3], long([4, 3, 2]))
graph("LookupTableRemoveV2", removed, KEYS, ["", "x", ""])
graph("HashTableV2.filled_twice", filled_twice, QUERIES)
graph("ReadFile", op.ReadFile, "absent.txt", fails="while the model loads")
graph(
    "HashTableV2.never_filled",
    lambda x: op.LookupTableFindV2(op.HashTableV2(**TYPES), x, long(0)),
    KEYS,
    fails="nothing fills the table",
)
