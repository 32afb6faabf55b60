"""From a safetensors checkpoint of msModelSlim to checked kernels, and to a library of them.

It takes linear layers in W8A8 and in W8A8_MXFP8. Each gets a kernel for any number of tokens,
which is cross-checked, run on the layer's weights, and compared with the format's formula in
PyTorch. With no checkpoint, it writes a small one first. It needs torch and safetensors.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

import xdsl_ascend as xa

DESCRIPTION = "quant_model_description.json"
TOKENS = 24


def w8a8(layer, x):
    """Gives the kernel, its arguments, the formula's result, and the error that is allowed."""
    weight, bias, scale = layer["weight"], layer["quant_bias"], layer["deq_scale"]
    n, k = weight.shape
    out = torch.bfloat16
    if scale.dtype == torch.int64:  # An f16 model keeps the bits of each f32 in an int64.
        scale, out = scale.to(torch.int32).view(torch.float32), torch.float16
    xq = torch.round(x / layer["input_scale"].float()) + layer["input_offset"].float()
    xq = xq.clamp(-128, 127).to(torch.int8)

    # quant_bias has the correction for input_offset, and the layer's own bias, folded in.
    kernel = xa.matmul(None, k, n, b_layout="nz", bias=True, scale="column", out=out)
    expected = (xq.double() @ weight.double().T + bias).float() * scale
    return kernel, (xq, xa.pack_nz(weight), bias, scale), expected.to(out), 0


def mxfp8(layer, x):
    """The same for MXFP8, whose activations are quantised at each call."""
    weight, scales = layer["weight"], layer["weight_scale"]
    n, k = weight.shape
    bias = layer.get("bias", torch.zeros(n)).float()
    xq, x_scales = xa.quantize_mx(x, xa.e4m3)
    scales = torch.nn.functional.pad(scales, (0, scales.shape[1] % 2))  # They move in pairs.

    kernel = xa.matmul(None, k, n, a="e4m3", mx=True, b_layout="nk", bias=True, out="bf16")
    a, b = expanded(xq, x_scales), expanded(weight, scales)
    expected = a @ b.T + bias
    # The rounding to bf16, and that of an f32 sum in any order.
    allowed = 2**-8 * expected.abs() + (k + 1) * 2**-23 * (a.abs() @ b.abs().T + bias.abs())
    return kernel, (xq, weight, bias, x_scales, scales), expected, allowed


def expanded(elements, scales):
    powers = 2.0 ** (scales.view(torch.uint8).double() - 127)
    return elements.double() * powers.repeat_interleave(32, 1)[:, : elements.shape[1]]


SCHEMES = {"W8A8": w8a8, "W8A8_MXFP8": mxfp8}


def read_layer(folder, name):
    """The layer's tensors, from whichever shards hold them. No other tensor is read."""
    layer = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as shard:
            keys = [each for each in shard.keys() if each.startswith(f"{name}.")]  # noqa: SIM118
            layer |= {each.removeprefix(f"{name}."): shard.get_tensor(each) for each in keys}
    return layer


def write_checkpoint(folder, n=72, k=160):
    """Quantises random weights in each scheme. Real checkpoints are all bf16 or all f16."""
    weight, input_scale, input_offset = torch.randn(n, k) / k**0.5, 1 / 32, 3
    weight_scale = weight.abs().amax(1) / 127
    int8 = torch.round(weight / weight_scale[:, None]).to(torch.int8)
    static = {
        "weight": int8,
        "input_scale": torch.tensor([input_scale], dtype=torch.bfloat16),
        "input_offset": torch.tensor([input_offset], dtype=torch.int8),
        "quant_bias": (-input_offset * int8.sum(1)).to(torch.int32),
        "deq_scale": input_scale * weight_scale,
    }
    elements, scales = xa.quantize_mx(weight, xa.e4m3)
    microscaled = {"weight": elements, "weight_scale": scales.view(torch.uint8)[:, : -(-k // 32)]}
    layers = {
        "gate_proj": ("W8A8", static),
        "up_proj": ("W8A8", static | {"deq_scale": static["deq_scale"].view(torch.int32).long()}),
        "down_proj": ("W8A8_MXFP8", microscaled),
    }
    tensors, description = {}, {}
    for name, (scheme, layer) in layers.items():
        for part, tensor in layer.items():
            key = f"model.layers.0.mlp.{name}.{part}"
            tensors[key], description[key] = tensor.contiguous().clone(), scheme
    save_file(tensors, folder / "quant_model_weights.safetensors")
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2))


def checked_kernels(folder, pattern):
    if not (folder / DESCRIPTION).is_file():
        raise SystemExit(f"{folder} has no {DESCRIPTION}, so it is no checkpoint of msModelSlim")
    for key, scheme in json.loads((folder / DESCRIPTION).read_text()).items():
        name = key.removesuffix(".weight")
        if name == key or scheme == "FLOAT" or not re.search(pattern, name):
            continue
        if scheme not in SCHEMES:
            print(f"{name}: skipped, since it is in {scheme}")
            continue
        layer = read_layer(folder, name)
        x = torch.randn(TOKENS, layer["weight"].shape[1])
        kernel, arguments, expected, allowed = SCHEMES[scheme](layer, x)
        xa.check(kernel)  # Raises if the emitted source, the IR and the tile program disagree.
        result, expected = kernel(*arguments).double(), expected.double()
        if wrong := int((~((result == expected) | ((result - expected).abs() <= allowed))).sum()):
            raise SystemExit(f"{name}: {wrong} results differ from the formula of {scheme}")
        print(f"{name}: the kernel agrees with the formula of {scheme} on {result.numel()} results")
        yield name.replace(".", "_"), kernel


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, nargs="?", help="a folder")
    parser.add_argument("--layers", default=r"\.0\.", help="a pattern (default: the first block)")
    parser.add_argument("--library", type=Path, help="a folder to write the kernels to")
    options = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        if options.checkpoint is None:
            write_checkpoint(Path(scratch))
        kernels = dict(checked_kernels(options.checkpoint or Path(scratch), options.layers))
    if not kernels:
        raise SystemExit(f"no layer in {' or '.join(SCHEMES)} matches {options.layers}")
    if options.library:
        xa.write_library(kernels, options.library)


if __name__ == "__main__":
    main()
