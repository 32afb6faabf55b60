"""Attention scores over a paged key cache: `scores[b, h] = q[b, :, h] @ keys(b, h).T / 8`.

Sequence `b` has `lengths[b]` keys, in the pages that `page_table[b]` lists. Scores beyond its last
page are not written.
"""

import numpy as np

import xdsl_ascend as xa

BATCH, PAGES = "batch", "pages"
QUERIES, HEADS, KEY_HEADS, DEPTH = 16, 4, 2, 64
PAGE, MAX_PAGES = 128, 4


@xa.kernel
def paged_scores(
    q: xa.f16[BATCH, QUERIES, HEADS, DEPTH],
    cache: xa.f16[PAGES, PAGE, KEY_HEADS, DEPTH],
    page_table: xa.i32[BATCH, MAX_PAGES],
    lengths: xa.i32[BATCH],
    scores: xa.f16[BATCH, HEADS, QUERIES, MAX_PAGES * PAGE],
):
    for b, h in xa.grid((q.shape[0], HEADS), (1, 1)):
        queries = xa.load(q[b, :, h, :], "l0a")
        key_head = h // (HEADS // KEY_HEADS)
        for slot in xa.range(MAX_PAGES):
            if slot * PAGE >= lengths[b]:
                continue
            keys = xa.load(cache[page_table[b, slot], :, key_head, :].T, "l0b", buffers=2)
            acc = xa.alloc((QUERIES, PAGE), xa.f32, buffers=2)
            xa.mmad(acc, queries, keys, first=True)
            xa.store(scores[b, h, :, slot * PAGE : slot * PAGE + PAGE], acc, scale=0.125)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    q = rng.integers(-2, 3, (3, QUERIES, HEADS, DEPTH)).astype(np.float16)
    cache = rng.integers(-2, 3, (20, PAGE, KEY_HEADS, DEPTH)).astype(np.float16)
    page_table = rng.permutation(20)[: 3 * MAX_PAGES].reshape(3, MAX_PAGES).astype(np.int32)
    lengths = np.int32([0, 130, 512])
    scores = np.zeros((3, HEADS, QUERIES, MAX_PAGES * PAGE), np.float16)
    xa.compile(paged_scores)(q, cache, page_table, lengths, scores)

    keys = cache[page_table].reshape(3, -1, KEY_HEADS, DEPTH).repeat(HEADS // KEY_HEADS, axis=2)
    is_in_use = np.arange(MAX_PAGES * PAGE) // PAGE * PAGE < lengths[:, None, None, None]
    expected = np.einsum("bqhd,bkhd->bhqk", q, keys, dtype=np.float32) / 8 * is_in_use
    assert np.array_equal(scores, expected)
    print("The kernel agrees with NumPy.")
