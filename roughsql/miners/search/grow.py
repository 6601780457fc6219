"""Beam search for one rule."""

import numpy as np

from roughsql.miners.search.knobs import K
from roughsql.miners.search.rows import Bits, members
from roughsql.miners.search.score import Score
from roughsql.miners.search.space import Rule, conjoin


def thin(rows, bits, importance=None):
    idx = members(bits)
    w = rows.weight[idx]
    if len(idx) <= K.cap:
        return idx, w
    if not hasattr(rows, "luck"):
        rows.luck = np.random.default_rng(0).random(len(rows.weight))
    counts = rows.count(bits)
    rate = (K.cap / np.count_nonzero(counts) / np.maximum(counts, 1))[rows.decision[idx]]
    keep = np.flatnonzero(rows.luck[idx] < w * rate)
    return idx[keep], np.maximum(w[keep], 1 / rate[keep])


def grow(score: Score, among: Bits, power: float, target=None) -> list[tuple[float, Rule]]:
    """Rules that single out a decision among these rows, best first."""
    space, rows = score.space, score.space.rows
    totals = rows.count(among)
    present = np.flatnonzero(totals)
    if len(present) < 2:
        return []
    if score.limits.focus is not None:
        target = score.limits.focus
    targets = (
        present[np.argsort(-totals[present], kind="stable")[:24]]
        if target is None
        else np.array([target])
    )
    N = totals.sum()
    base = (totals + 1e-3) / (N + 2e-3)
    prices = (score.prices[space.attribute_of] * K.gp).astype(np.float32)
    least = score.limits.min_support / score.scale

    def merit(pos, n, p0):
        pos, n, p0 = (
            pos.astype(np.float32),
            np.maximum(n, 0).astype(np.float32),
            p0.astype(np.float32),
        )
        p = np.clip((pos + np.float32(K.m) * p0) / (n + np.float32(K.m)), p0, np.float32(1 - 1e-6))
        kl = p * np.log(p / p0) + (1 - p) * np.log((1 - p) / (1 - p0))
        return kl * n ** np.float32(power) * np.float32((N / 4) ** (1 - power))

    base = np.clip(base, 1e-6, 1 - 2e-6)
    idx, w = thin(rows, among)
    channel = np.full(rows.decisions, len(targets))
    channel[targets] = np.arange(len(targets))
    sums = space.by_test(space.histogram(idx, w, channel[rows.decision[idx]], len(targets) + 1))
    pos, n = sums[:-1], sums.sum(axis=0)[None]
    beam = [((), t, 0.0, N) for t in targets.tolist()]
    found = {}
    seen = set()
    best, stale = -np.inf, 0
    for _ in range(min(K.depth, score.limits.max_conditions or K.depth)):
        cls = np.array([b[1] for b in beam])
        value = (
            merit(pos, n, base[cls][:, None])
            - prices
            - np.array([b[2] for b in beam], dtype=np.float32)[:, None]
        )
        value[
            (n >= n.max(axis=1, keepdims=True) - 1e-6)
            & (n >= np.array([b[3] for b in beam])[:, None] - 1e-6)
            | (pos < 0.5)
        ] = -np.inf
        if score.limits.min_support > 1:
            value[
                pos * score.scale[cls][:, None] + (n - pos) * score.scale.max()
                < score.limits.min_support
            ] = -np.inf
        flat = value.ravel()
        top = np.argpartition(-flat, min(len(flat) - 1, 12 * K.width))[: 12 * K.width]
        top = top[np.lexsort((top, -flat[top]))]
        nxt, covers, kinds = [], [], set()
        for i in top.tolist():
            if flat[i] == -np.inf or len(nxt) == K.width:
                break
            e, t = divmod(i, space.basic)
            kind = (e, space.attribute_of[t], t >= space.basic // 2)
            if kind in kinds and space.attributes[kind[1]].ordered:
                continue
            kinds.add(kind)
            rule = conjoin(beam[e][0], t)
            bits = space.cover(rule) & among
            key = bits.tobytes()
            if key in seen:
                continue
            seen.add(key)
            nxt.append((rule, beam[e][1], beam[e][2] + prices[t]))
            covers.append(bits)
        if not nxt:
            break
        counts = rows.count(np.array(covers))
        cls = np.array([b[1] for b in nxt])
        size, hit = counts.sum(axis=1), counts[np.arange(len(nxt)), cls]
        paid = np.array([b[2] for b in nxt])
        values = merit(hit, size, base[cls]) - paid
        for b, v, ok in zip(nxt, values.tolist(), score.allowed(counts)):
            if ok:
                found[b[0]] = v
        stale = 0 if values.max() > best else stale + 1
        best = max(best, values.max())
        hope = merit(hit, hit, base[cls]) - paid - prices.min() > best
        keep = np.flatnonzero(hope & (hit < size))
        if stale >= K.patience or not len(keep):
            break
        beam = [(*nxt[i], size[i]) for i in keep]
        parts = [thin(rows, covers[i]) for i in keep]
        idx = np.concatenate([p[0] for p in parts])
        entry = np.repeat(np.arange(len(keep)), [len(p[0]) for p in parts])
        group = 2 * entry + (rows.decision[idx] == cls[keep][entry])
        sums = space.by_test(
            space.histogram(idx, np.concatenate([p[1] for p in parts]), group, 2 * len(keep))
        )
        pos, n = sums[1::2], sums[1::2] + sums[::2]
    return sorted(((v, r) for r, v in found.items()), reverse=True)
