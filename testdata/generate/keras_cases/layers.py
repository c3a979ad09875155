"""Every layer, with the options that change what it computes."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from keras_cases.kit import Kit, case, chain, each

FIRST = {"data_format": "channels_first"}
STEPS = {"return_sequences": True}


@case()
def activations(k: Kit, L: Any) -> Any:
    names = "elu exponential gelu hard_sigmoid leaky_relu log_softmax mish relu6 selu softmax "
    names += "softplus softsign swish"
    own = [] if k.three else [L.ThresholdedReLU(0.5)]
    return each(
        k.x(2, 3, low=-7, high=7),
        *map(L.Activation, names.split()),
        *[L.ELU(0.4), L.LeakyReLU(), L.ReLU(2.5, 0.1, 0.5), L.ReLU(None, 0.2), L.ReLU(3.0)],
        *[L.PReLU(shared_axes=[1]), L.Softmax([1, 2]), L.Dense(2, L.LeakyReLU(0.1)), *own],
        *[L.Dense(2, tf.nn.softmax), L.Dense(2, tf.nn.log_softmax)],
    )


@case()
def convolutions(k: Kit, L: Any) -> Any:
    line, image = k.x(5, 2, free=1), k.x(4, 4, 2)
    outputs = each(
        line,
        L.Conv1D(2, 2, padding="causal", dilation_rate=2, groups=2),
        L.DepthwiseConv1D(2, 2, "same", 2),
        L.SeparableConv1D(1, 2, activation="tanh", use_bias=False),
        L.Conv1DTranspose(1, 2, 3),
        L.Conv1DTranspose(1, 3, 2, "same", output_padding=1),
    ) + each(image, L.Conv2D(1, 2, 2, "same", **FIRST), L.Conv2DTranspose(1, 2, dilation_rate=2))
    # As many filters as columns: Keras 3 then adds the bias along the columns.
    outputs += each(image, L.Conv2D(2, 1, **FIRST), L.Conv2D(3, 1, **FIRST))
    if k.three:
        return outputs
    return outputs + each(
        image,
        L.LocallyConnected2D(2, (2, 3), (2, 1)),
        L.LocallyConnected2D(2, 2, **FIRST),
        L.LocallyConnected2D(1, (2, 3), 2, "same", implementation=2),
        L.LocallyConnected2D(2, 2, implementation=2, **FIRST),
    )


@case(two="keras", three="h5")
def pools_and_shapes(k: Kit, L: Any) -> Any:
    image = k.x(3, 4, 2)
    own = (
        [L.AdaptiveAveragePooling2D((2, 3)), L.AdaptiveMaxPooling2D(2, **FIRST)] if k.three else []
    )
    return each(
        image,
        *[L.MaxPooling2D(2, padding="same"), L.AveragePooling2D(3, 2, "same"), *own],
        *[L.GlobalMaxPooling2D(keepdims=True), L.GlobalAveragePooling2D(**FIRST)],
        *[L.Reshape([-1, 3]), L.Flatten(**FIRST), L.Permute([3, 1, 2]), L.Identity()],
        *[L.ZeroPadding2D(((0, 1), (1, 0)), **FIRST), L.Cropping2D(((1, 0), (1, 2)))],
    ) + [
        *each(k.x(2, 2, free=1), L.UpSampling1D(2), L.ZeroPadding1D((1, 2)), L.Cropping1D((0, 1))),
        L.RepeatVector(2)(k.x(2)),
    ]


@case(two="keras", three="h5")
def normalization(k: Kit, L: Any) -> Any:
    adapted = L.Normalization((1, 2), invert=True)
    adapted.adapt(k.array([4, 2, 4], -1, 3))
    if k.three:
        own = [L.RMSNormalization([1, 2]), L.LayerNormalization(rms_scaling=True)]
    else:
        own = [L.BatchNormalization([1, 2]), lambda x: L.BatchNormalization()(x, training=True)]
    return each(
        k.x(2, 4),
        *[L.BatchNormalization(1, center=False), L.BatchNormalization(renorm=True), *own],
        *[L.LayerNormalization(), L.LayerNormalization(1, scale=False), L.UnitNormalization()],
        *[L.GroupNormalization(2), L.GroupNormalization(-1, axis=1), adapted],
        L.Normalization(mean=0.0, variance=4.0),
    ) + ([L.SpectralNormalization(L.Dense(2))(k.x(2))] if k.three else [])


@case(three="h5 keras")
def products(k: Kit, L: Any) -> Any:
    x, y, row = k.x(2, 3), k.x(2, 3), k.x(3)
    ids = k.x(2, low=0, high=3)
    outputs = [
        *each([x, y, row], L.Add(), L.Multiply(), L.Average(), L.Maximum(), L.Minimum()),
        *each([x, y], L.Subtract(), L.Concatenate(1), L.Dot(1), L.Dot(2, normalize=True)),
        L.Dot(1)([row, row]),
        L.EinsumDense("abc,cde->abde", (None, 2, 2), "relu", "d")(x),
        L.Embedding(4, 2)(ids),
    ]
    if k.three:
        table = L.ReversibleEmbedding(4, 3, tie_weights=False, logit_soft_cap=0.5)
        outputs += [table(table(ids), reverse=True), L.Dense(2, lora_rank=1, lora_alpha=3)(x)]
    return outputs


@case(two="keras")
def attention(k: Kit, L: Any) -> Any:
    q, v, grid = k.words(), k.words(((1, 2, 0, 0), (4, 0, 3, 3))), k.x(2, 2, 2)
    outputs = [
        L.Attention(use_scale=True)([q, v], use_causal_mask=True),
        L.Attention(score_mode="concat")([q, v], return_attention_scores=True),
        L.AdditiveAttention()([q, v, v]),
        L.MultiHeadAttention(2, 2)(q, v, use_causal_mask=True),
        L.MultiHeadAttention(1, 2, 3, dropout=0.5, output_shape=[1, 2])(q, v),
        L.MultiHeadAttention(1, 2, use_bias=False)(q, v, return_attention_scores=True),
        L.MultiHeadAttention(1, 2)(grid, grid, return_attention_scores=True),
    ]
    if k.three:
        # In Keras 3, MultiHeadAttention takes the masks from its inputs for all that runs later.
        outputs += [L.MultiHeadAttention(1, 2, dropout=0.5)(k.words(), k.words())]
        outputs += [L.MultiHeadAttention(1, 2)(k.words(), k.words(), use_causal_mask=True)]
        outputs += [L.Attention()([k.words(), k.words()], use_causal_mask=True)]
        x = k.words()
        for _ in range(2):
            x = L.Add()([x, L.MultiHeadAttention(1, 2)(*[L.Dropout(0.5)(x)] * 2)])
        outputs += [x, L.GroupQueryAttention(2, 4, 2, use_gate=True, sliding_window=2)(q, v)]
    return outputs


@case(two="keras", three="h5")
def recurrent(k: Kit, L: Any) -> Any:
    x, words, state = k.x(3, 2, free=1), k.words(), k.x(2)
    cells = [L.LSTMCell(2), L.GRUCell(1), L.SimpleRNNCell(2)]
    backward = L.SimpleRNN(2, **STEPS)
    return [
        L.LSTM(2, "selu", "hard_sigmoid", return_state=True)(x),
        L.GRU(2, "gelu", reset_after=False, go_backwards=True, **STEPS)(words),
        L.GRU(2, recurrent_activation="hard_sigmoid")(words, initial_state=state),
        L.SimpleRNN(2, "swish", zero_output_for_mask=True)(words),
        L.RNN(cells, go_backwards=True)(words),
        L.Bidirectional(L.LSTM(1, return_state=True, **STEPS), "ave")(words),
        L.Bidirectional(L.GRU(2, go_backwards=True, **STEPS), backward_layer=backward)(x),
        L.ConvLSTM1D(2, 2, return_state=True)(k.x(2, 3, 1)),
        L.ConvLSTM1D(1, 2, padding="same", **STEPS, **FIRST)(k.x(2, 2, 3)),
        L.TimeDistributed(k.keras.Sequential([k.keras.Input([2]), L.Dense(2), L.Dense(1)]))(x),
    ]


@case(calls=2)
def stateful(k: Kit, L: Any) -> Any:
    both = L.Bidirectional(L.GRU(1, stateful=True))
    return chain(k.x(2, 2, batch=2), L.LSTM(2, stateful=True, **STEPS), both)


def cudnn_on_a_cpu(k: Kit, saved: Path) -> Any:
    L = k.keras.layers
    outputs = each(k.x(3, 3), L.LSTM(2, **STEPS), L.GRU(2))
    model = k.keras.Model(k.inputs, outputs)
    model.load_weights(saved)
    return model


@case(three="", reference=cudnn_on_a_cpu)
def cudnn(k: Kit, L: Any) -> Any:
    from tf_keras.src.layers.rnn import cudnn_gru, cudnn_lstm

    return each(k.x(3, 3), cudnn_lstm.CuDNNLSTM(2, **STEPS), cudnn_gru.CuDNNGRU(2))


@case()
def masks(k: Kit, L: Any) -> Any:
    x, y, plain = k.words(), k.words(((1, 2, 0, 0), (4, 0, 3, 3))), k.x(4, 2)
    merges = [L.Add, L.Multiply, L.Minimum, L.Concatenate]
    masked = [merge()([x, other]) for merge in merges for other in [y, plain]]
    masked += each(x, L.Dropout(0.5), L.TimeDistributed(L.Dense(1)), L.Identity(), L.Rescaling(2))
    masked += [L.RandomContrast(0.5)(x)]
    masked += [L.Masking(1.0)(k.feed(np.array([[[1, 1], [1, 2]], [[3, 4], [1, 1]]], np.float32)))]
    pool = L.GlobalAveragePooling1D()
    allowed = k.feed(np.array([[True, False, True], [False, False, False]]))
    return [*map(pool, masked), L.Softmax()(k.x(3), mask=allowed)]


@case()
def images(k: Kit, L: Any) -> Any:
    image, pixels = k.x(3, 5, 1, free=2), k.x(4, 5, 1, low=0, high=255, dtype="uint8")
    outputs = each(
        image,
        *[L.Resizing(2, 3, method) for method in ["bilinear", "nearest", "lanczos3"]],
        *[L.Resizing(2, 2, crop_to_aspect_ratio=True), L.CenterCrop(2, 2), L.Rescaling([2.0], 1)],
        L.UpSampling2D((1, 2), interpolation="bilinear"),
    ) + each(pixels, L.Resizing(2, 2), L.CenterCrop(5, 3), L.RandomCrop(2, 2))
    if not k.three:
        return outputs + each(image, L.Resizing(2, 2, "area"), L.Resizing(2, 2, "gaussian"))
    return outputs + each(
        k.x(5, 4, 1, low=0, high=255),
        L.Resizing(3, 5, antialias=True, pad_to_aspect_ratio=True, fill_value=9),
        L.ContrastLimitedAdaptiveHistogramEqualization(tile_grid_size=(2, 2)),
        L.Pipeline([L.Rescaling(1 / 255), L.AutoContrast((0, 1))]),
    )


@case()
def training_only(k: Kit, L: Any) -> Any:
    """Some of these cast their input to floats, and some do not."""
    with_factor = "RandomBrightness RandomContrast RandomRotation RandomZoom "
    plain = "RandomFlip "
    if k.three:
        with_factor += "RandomColorDegeneration RandomHue RandomSaturation RandomSharpness"
        plain += "AugMix CutMix MixUp RandAugment RandomColorJitter RandomErasing "
        plain += "RandomElasticTransform RandomGaussianBlur RandomGrayscale RandomInvert "
        plain += "RandomPerspective RandomShear Solarization"
    else:
        with_factor += "RandomHeight RandomWidth"
    own = [L.RandomPosterization(4)] if k.three else []
    noise = [L.AlphaDropout(0.5), L.GaussianDropout(0.5), L.GaussianNoise(1.0), L.Dropout(0.5)]
    return each(
        k.x(1, 1, 3, low=0, high=255, dtype="uint8"),
        *[getattr(L, name)(0.3) for name in with_factor.split()],
        *[getattr(L, name)() for name in plain.split()],
        *[L.RandomTranslation(0.3, 0.3), *own],
    ) + [chain(k.x(2, 2), *noise, L.SpatialDropout1D(0.5), L.ActivityRegularization(0.1))]


@case()
def categories(k: Kit, L: Any) -> Any:
    adapted = L.Discretization(num_bins=3)
    adapted.adapt(k.array([20, 3], -2, 2))
    x, ids = k.x(4), k.x(3, low=0, high=3, dtype="int32")
    return [
        *each(x, adapted, L.Discretization([-1.0, 0.5], output_mode="count")),
        *each(ids, L.CategoryEncoding(4), L.CategoryEncoding(4, "count")),
        L.CategoryEncoding(4, "one_hot")(k.x(1, low=0, high=3, dtype="int64")),
    ]


@case(two="")
def audio(k: Kit, L: Any) -> Any:
    return each(
        k.x(24),
        L.MelSpectrogram(16, 8, sampling_rate=8000, num_mel_bins=2),
        L.MelSpectrogram(16, 8, 11, "hamming", 8000, 3, power_to_db=False, mag_exp=1.0),
    ) + each(
        k.x(6, 2),
        *[L.STFTSpectrogram(mode, 4, 2, 4, None) for mode in ["log", "psd", "imag", "angle"]],
        L.STFTSpectrogram("stft", 4, 4, 4, None, padding="same", expand_dims=True),
    )
