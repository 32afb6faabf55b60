"""Runs all-MiniLM-L6-v2 in W8A8 with every linear layer on Ascend kernels, beside PyTorch's run.

Needs the extra `torch`, torchao and transformers. The model is downloaded on first use.
"""

import argparse
import copy
import sys
import time

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_
from transformers import AutoModel, AutoTokenizer

from xdsl_ascend.tools.frontends.torch import Placements

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "The ferry left an hour late because of fog.",
    "Thick mist delayed the boat.",
    "She planted beans and two rows of potatoes.",
]
# A last-bit difference can move an activation to the next int8 step, and the layers after it
# then round differently too. PyTorch's own two attention routines differ in the same way.
LEAST_COSINE = 0.99


def embed(model, tokens):
    """One unit vector for each sentence: the mean of its tokens' states."""
    with torch.no_grad():
        states = model(**tokens).last_hidden_state
    total = (states * tokens["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(total)


def least_cosine(first, second):
    return (first * second).sum(1).min().item()


def seconds(model, tokens):
    """The time of a call after the first, which may compile."""
    embed(model, tokens)
    start = time.perf_counter()
    embed(model, tokens)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="list where each op runs")
    parser.add_argument("--time", type=int, metavar="TOKENS", help="time a text of this length")
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokens = tokenizer(SENTENCES, padding=True, return_tensors="pt")
    original = AutoModel.from_pretrained(MODEL).eval()
    quantised = copy.deepcopy(original)
    quantize_(quantised, Int8DynamicActivationInt8WeightConfig())

    placements = Placements()
    # Kernels for fixed sizes compile sooner and simulate faster than those for any length.
    options = {"placements": placements}
    compiled = torch.compile(quantised, backend="xdsl_ascend", dynamic=False, options=options)
    ours = embed(compiled, tokens)
    if arguments.list:
        print(placements)

    linear = {name for name, each in quantised.named_modules() if isinstance(each, torch.nn.Linear)}
    ran = {each.module for each in placements.on_kernels if each.calls and "_int_mm" in each.ops}
    print(f"linear layers on int8 kernels: {len(linear & ran)} of {len(linear)}")
    print(f"matmuls on kernels: {len(placements.on_kernels)}")
    print(f"distinct kernels: {len(placements.kernels)}")
    if missing := linear - ran:
        sys.exit(f"not on kernels: {', '.join(sorted(missing))}")

    theirs, unquantised = embed(quantised, tokens), embed(original, tokens)
    agreement = least_cosine(ours, theirs)
    with sdpa_kernel(SDPBackend.MATH):
        control = embed(quantised, tokens)
    print("least cosine between sentence embeddings:")
    print(f"  {agreement:.6f}  kernels and PyTorch's W8A8")
    print(f"  {least_cosine(control, theirs):.6f}  PyTorch's W8A8 under its two attention routines")
    print(f"  {least_cosine(ours, unquantised):.6f}  kernels and float32")
    print(f"  {least_cosine(theirs, unquantised):.6f}  PyTorch's W8A8 and float32")
    if not agreement >= LEAST_COSINE:
        sys.exit(f"the agreement with PyTorch is below {LEAST_COSINE}")

    if count := arguments.time:
        text = " ".join(SENTENCES * count)
        tokens = tokenizer(text, truncation=True, max_length=count, return_tensors="pt")
        simulated, native = seconds(compiled, tokens), seconds(original, tokens)
        print(f"{count} tokens: {simulated:.2f} s simulated, {native:.3f} s in PyTorch's float32")


if __name__ == "__main__":
    main()
