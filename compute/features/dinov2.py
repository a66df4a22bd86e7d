"""DINOv2 (Oquab et al. 2023) on onnxruntime, from the weights as transformers stores them.

Its publisher offers no ONNX file, and PyTorch would add gigabytes to an install. So the graph is written out here.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from clusterdeck.compute.engine.models import Unavailable, session

SIDE = 224
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's

# In ONNX's text format. A quoted name is one of the weights.
START = """
    patches = Conv<strides=[{patch}, {patch}]>(
        pixels, "embeddings.patch_embeddings.projection.weight", "embeddings.patch_embeddings.projection.bias")
    places = Resize<mode="cubic">(trained_places, , , grid_shape)
    placed = Add(patches, places)
    flat = Reshape(placed, flat_shape)
    tokens = Transpose(flat)
    x0 = Concat<axis=0>(class_token, tokens)
"""
LAYER = """
    a{i} = LayerNormalization<epsilon={epsilon}>(x{i}, "{layer}.norm1.weight", "{layer}.norm1.bias")
    {projections}
    scores{i} = MatMul(query{i}, key{i})
    scaled{i} = Mul(scores{i}, score_scale)
    attention{i} = Softmax(scaled{i})
    heads{i} = MatMul(attention{i}, value{i})
    turned{i} = Transpose<perm=[1, 0, 2]>(heads{i})
    joined{i} = Flatten(turned{i})
    b{i} = Gemm<transB=1>(joined{i}, "{layer}.attention.output.dense.weight", "{layer}.attention.output.dense.bias")
    c{i} = Mul(b{i}, "{layer}.layer_scale1.lambda1")
    y{i} = Add(x{i}, c{i})
    d{i} = LayerNormalization<epsilon={epsilon}>(y{i}, "{layer}.norm2.weight", "{layer}.norm2.bias")
    e{i} = Gemm<transB=1>(d{i}, "{layer}.mlp.fc1.weight", "{layer}.mlp.fc1.bias")
    f{i} = Gelu(e{i})
    g{i} = Gemm<transB=1>(f{i}, "{layer}.mlp.fc2.weight", "{layer}.mlp.fc2.bias")
    h{i} = Mul(g{i}, "{layer}.layer_scale2.lambda1")
    x{after} = Add(y{i}, h{i})
"""
PROJECTION = """
    {name}_flat{i} = Gemm<transB=1>(a{i}, "{weights}.weight", "{weights}.bias")
    {name}_split{i} = Reshape({name}_flat{i}, heads_shape)
    {name}{i} = Transpose<perm={order}>({name}_split{i})
"""
ORDERS = {"query": [1, 0, 2], "key": [1, 2, 0], "value": [1, 0, 2]}  # of (tokens, heads, width of a head)
END = 'states = LayerNormalization<epsilon={epsilon}>(x{layers}, "layernorm.weight", "layernorm.bias")'


def read_config(path: Path) -> dict:
    """Raises Unavailable unless it is of a model that `load` can run."""
    try:
        config = json.loads(path.read_bytes())
        if config["model_type"] == "dinov2" and not config.get("use_swiglu_ffn"):
            return config
    except (ValueError, KeyError, TypeError):
        pass
    raise Unavailable("it is not a small, base or large DINOv2 model")


def _graph(config: dict) -> str:
    epsilon, layers = f"{config['layer_norm_eps']:.12f}", config["num_hidden_layers"]
    body = START.format(patch=config["patch_size"])
    for i in range(layers):
        layer = f"encoder.layer.{i}"
        projections = "".join(
            PROJECTION.format(i=i, name=name, weights=f"{layer}.attention.attention.{name}", order=order)
            for name, order in ORDERS.items()
        )
        body += LAYER.format(i=i, after=i + 1, layer=layer, epsilon=epsilon, projections=projections)
    body += END.format(epsilon=epsilon, layers=layers)
    signature = f"(float[1, 3, {SIDE}, {SIDE}] pixels) => (float[?, ?] states)"
    return f'<ir_version: 9, opset_import: ["": 20]> dinov2 {signature} {{{body}}}'


def _constants(config: dict, weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    width, heads, side = config["hidden_size"], config["num_attention_heads"], SIDE // config["patch_size"]
    places = weights["embeddings.position_embeddings"][0]
    trained = round((len(places) - 1) ** 0.5)
    return weights | {
        "class_token": weights["embeddings.cls_token"][0] + places[:1],
        "trained_places": places[1:].T.reshape(1, width, trained, trained),
        "grid_shape": np.array([1, width, side, side]),
        "flat_shape": np.array([width, -1]),
        "heads_shape": np.array([0, heads, -1]),
        "score_scale": np.array((width / heads) ** -0.5, np.float32),
    }


def load(config: dict, weights: Path) -> Callable[[Image.Image], np.ndarray]:
    """A function from an RGB image to its class token. The whole image is squeezed into the model's square."""
    import onnx.parser
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        model = onnx.parser.parse_model(_graph(config))
        for name, values in _constants(config, load_file(weights)).items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise Unavailable("its files are damaged") from error
    running = session(model.SerializeToString())

    def embed(image: Image.Image) -> np.ndarray:
        pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC), np.float32) / 255
        return running.run(None, {"pixels": ((pixels - MEAN) / DEVIATION).transpose(2, 0, 1)[None]})[0][0]

    return embed
