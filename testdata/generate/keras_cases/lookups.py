"""The layers that turn words and numbers into ids."""

from typing import Any

import numpy as np
from keras_cases.kit import Kit, case, chain, each

TEXTS = ["The cat, the DOG!", "", "a  bird's\tcat é", "dog"]


def adapted(layer: Any, data: Any) -> Any:
    layer.adapt(data)
    return layer


@case(two="keras")
def integer_lookups(k: Kit, L: Any) -> Any:
    lookup, known = L.IntegerLookup, [12, -4, 2**40, 7]
    x = k.feed(np.array([[7, 0, 12, -5], [2**40, -4, -4, 8]], np.int64))
    seen = np.array([[7, 7, 8], [12, 7, 7]], np.int64)
    shared = adapted(lookup(mask_token=0), seen)
    inner = k.keras.Sequential([k.keras.Input([4], dtype="int64"), shared])
    return [
        *each(x, lookup(vocabulary=known), lookup(None, 3, 0, vocabulary=known), shared, inner),
        lookup(7, 2, 0, vocabulary=known, output_mode="count", pad_to_max_tokens=True)(x),
        lookup(vocabulary=known, idf_weights=[1.0, 2.0, 3.0, 6.0], output_mode="tf_idf")(x),
        adapted(lookup(output_mode="tf_idf"), seen)(x),
        lookup(None, 0, vocabulary=known, output_mode="one_hot")(
            k.feed(np.array([[7], [12]], np.int32))
        ),
        lookup(mask_token=9, vocabulary=known, invert=True)(k.x(5, low=0, high=7, dtype="int64")),
    ]


@case(two="keras")
def string_lookups(k: Kit, L: Any) -> Any:
    lookup, known = L.StringLookup, ["b", "é", "a a"]
    x = k.feed(np.array([["a a", "", "é"], ["c", "b", "dog"]], object))
    ids = k.x(4, low=0, high=5, dtype="int64")
    own = [L.IntegerLookup(None, 5, vocabulary=[1], oov_method="farmhash")(ids)] if k.three else []
    return [
        *each(x, lookup(vocabulary=["[UNK]", *known]), lookup(None, 3, "", vocabulary=known)),
        adapted(lookup(mask_token="", output_mode="multi_hot"), np.array(["b", "c", "c"]))(x),
        lookup(mask_token="-", vocabulary=known, invert=True)(ids),
        *own,
    ]


@case(two="h5")
def hashes(k: Kit, L: Any) -> Any:
    words, ids = k.feed(np.array([["a"], [""]], object)), k.x(1, low=-9, high=9, dtype="int32")
    return [
        *each(words, L.Hashing(1000), L.Hashing(1000, "", 7), L.Hashing(3, output_mode="one_hot")),
        *each(ids, L.Hashing(1000, salt=[2**40, 2]), L.Hashing(4, 0, output_mode="count")),
        L.StringLookup(vocabulary=["a"])(words),
        *each([words, ids], L.HashedCrossing(1000), L.HashedCrossing(3, "one_hot")),
    ]


@case(two="keras")
def texts(k: Kit, L: Any) -> Any:
    def vectorizer(**options: Any) -> Any:
        return adapted(L.TextVectorization(**options), np.array(TEXTS[:3]))

    x = k.feed(np.array(TEXTS, object)[:, None])
    words = k.feed(np.array([["Cat", "", "dog"], ["a", "dog", "dog"]], object))
    known = {"vocabulary": ["cat", "dog", "a dog"]}
    return each(
        x,
        vectorizer(),
        vectorizer(output_sequence_length=3, standardize="strip_punctuation"),
        vectorizer(split="character", standardize="lower", max_tokens=9),
        vectorizer(ngrams=2, output_mode="tf_idf"),
        vectorizer(ngrams=(2, 1), output_mode="multi_hot", max_tokens=20, pad_to_max_tokens=True),
    ) + each(
        words,
        L.TextVectorization(split=None, **known),
        L.TextVectorization(split=None, ngrams=2, output_sequence_length=6, **known),
        L.TextVectorization(split=None, standardize=None, output_mode="count", **known),
    )


@case(two="")
def sentiment(k: Kit, L: Any) -> Any:
    ids = adapted(L.TextVectorization(max_tokens=5), np.array(TEXTS))
    return chain(k.feed(np.array(TEXTS, object)), ids, L.Embedding(5, 2, mask_zero=True), L.GRU(2))
