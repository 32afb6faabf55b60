"""Attention scores over a paged key cache: `scores[b, h] = q[b, :, h] @ keys(b, h).T / 8`.

The keys of sequence `b` lie in the pages that `page_table[b]` lists, and there are `lengths[b]` of
them. Scores past the last page in use are left as they are.
"""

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
