"""How models are put together, in every container."""

from typing import Any

from keras_cases.kit import Kit, case, chain

EVERY = "h5 keras weights.h5"


@case(two=EVERY, three=EVERY)
def nested(k: Kit, L: Any) -> Any:
    """Freezing reorders the weights of a nested model in an .h5 file, and all have one shape."""
    x = k.keras.Input([2], name="entry")
    layers = [L.Dense(2, trainable=False, name="b"), L.BatchNormalization(), L.Dense(2, name="a")]
    base = k.keras.Model(x, chain(x, *layers), name="base")
    head = k.keras.Sequential([L.BatchNormalization(), L.Dense(2), L.Dense(2)], name="head")
    y = head(base(base(k.x(2))))
    head.trainable = False
    head.layers[-1].trainable = True
    return y


@case(three="h5")
def thawed(k: Kit, L: Any) -> Any:
    """A frozen model with a layer that is trained again, two levels down."""
    base = k.keras.Sequential([k.keras.Input([2]), L.Dense(2), L.Dense(2)])
    base.trainable = False
    base.layers[-1].trainable = True
    return k.keras.Sequential([base, L.Dense(2)])(k.x(2))


@case(two="h5 keras", three="h5 keras")
def shared(k: Kit, L: Any) -> Any:
    dense = L.Dense(2, "tanh")
    inner = k.keras.Sequential([k.keras.Input([2]), dense, L.Dense(2)])
    return chain(k.x(2), dense, L.Dense(2), dense, inner, L.Dense(2))


@case()
def dictionaries(k: Kit, L: Any) -> Any:
    first, second = k.x(1), k.x(2)
    p, q = k.keras.Input([1]), k.keras.Input([2])
    inner = k.keras.Model({"z": p, "a": q}, [L.Concatenate()([p, q]), L.Dense(1)(q)])
    joined, other = inner({"a": second, "z": first})
    return k.keras.Model({"y": second, "x": first}, {"second": joined, "first": other})


@case()
def policies(k: Kit, L: Any) -> Any:
    x = k.x(2, dtype="float64")
    return [L.Dense(1)(x), L.Dense(1, dtype="float64")(x), L.ReLU(dtype="mixed_float16")(x)]
