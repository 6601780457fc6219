"""Peeling a first list, and local search from it."""

from dataclasses import replace

import numpy as np

from roughsql.miners.search.grow import grow, thin
from roughsql.miners.search.knobs import K
from roughsql.miners.search.problem import Test
from roughsql.miners.search.rows import members
from roughsql.miners.search.space import conjoin


def peel(score, power, rules=()):
    best, best_loss, misses = rules, score.loss(rules), 0
    while len(rules) + 1 < score.limits.max_rules and misses < 2:
        found = grow(score, score.decided(rules)[-1], power)
        if not found:
            break
        rules = (*rules, found[0][1])
        loss = score.loss(rules)
        misses += 1
        if loss < best_loss:
            best, best_loss, misses = rules, loss, 0
    return best


def variants(score, rules, at):
    space, rows = score.space, score.space.rows
    rule, others = rules[at], rules[:at] + rules[at + 1 :]
    decided = score.decided(others)[at:]
    reach = np.bitwise_or.reduce(decided, axis=0)
    cover = space.cover(rule)
    own = score.row_losses(rows.count(cover & reach))
    later = score.row_losses(rows.count(decided & ~cover))
    stems = [rule] + [rule[:i] + rule[i + 1 :] for i in range(len(rule))]
    parts = [thin(rows, space.cover(stem) & reach) for stem in stems]
    idx = np.concatenate([p[0] for p in parts])
    entry = np.repeat(np.arange(len(stems)), [len(p[0]) for p in parts])
    owner = np.zeros(len(rows.weight), dtype=np.uint8)
    for j in range(1, len(decided)):
        owner += np.unpackbits(decided[j].view(np.uint8), bitorder="little") * np.uint8(j)
    gain = (later - own)[owner[idx], rows.decision[idx]] * np.concatenate([p[1] for p in parts])
    hist = space.histogram(idx, gain, entry, len(stems))
    value = space.by_test(hist) - score.prices[space.attribute_of]
    top = (
        np.argsort(-value, axis=1, kind="stable")[:, : K.tops]
        if space.basic < 200
        else np.argpartition(-value, K.tops, axis=1)[:, : K.tops]
    )
    out = [stem for stem in stems if stem]
    for stem, tests in zip(stems, top.tolist()):
        out += [conjoin(stem, t) for t in tests]
    for i, number in enumerate(rule):
        test = space.test(number)
        a = test.attribute
        attribute = space.attributes[a]
        if test.op in ("<=", ">"):
            out += [
                conjoin(stems[i + 1], space.number(replace(test, codes=(c,))))
                for c in (test.codes[0] - 1, test.codes[0] + 1)
                if 1 <= c < attribute.size
            ]
        elif not attribute.ordered and attribute.size > 2:
            g = hist[i + 1, space.offsets[a] : space.offsets[a] + attribute.size + 1]
            for op, sign in (("in", 1), ("not in", -1)):
                order = np.argsort(-sign * g[1:], kind="stable")[:8]
                k = int(np.count_nonzero(sign * g[1:][order] > score.prices[a]))
                for size in {k, min(k + 1, len(order))} - {0}:
                    out.append(
                        conjoin(
                            stems[i + 1],
                            space.number(
                                Test(
                                    a,
                                    op,
                                    tuple(sorted((order[:size] + 1).tolist())),
                                    bool(g[0] > 1e-9),
                                )
                            ),
                        )
                    )
    return list(dict.fromkeys(out))


def best_insertion(score, rules, candidates):
    losses = score.insertions(rules, candidates)
    c, at = divmod(int(losses.round(6).argmin()), losses.shape[1])
    return losses[c, at], (*rules[:at], candidates[c], *rules[at:])


def polish(score, rules):
    loss = score.loss(rules)
    for _ in range(K.rounds * 2):
        start = loss
        for rule in rules[::-1]:
            if rule not in rules:
                continue
            at = rules.index(rule)
            others = rules[:at] + rules[at + 1 :]
            new, changed = best_insertion(score, others, variants(score, rules, at))
            without = score.loss(others)
            if without <= new:
                new, changed = without, others
            if new < loss - 1e-5:
                rules, loss = score.tidy(changed), new
        if loss > start - 1e-5:
            break
    return rules


def improve(score, rules):
    rules = polish(score, rules)
    grown = {}
    for _ in range(K.rounds * K.insert):
        loss = start = score.loss(rules)
        decided = score.decided(rules)
        pool = []
        for among in decided:
            key = among.tobytes()
            if key not in grown:
                grown[key] = [r for _, r in grow(score, among, 1.0)[:6]]
        for rule, among in zip((*rules, ()), decided):
            for r in grown[among.tobytes()]:
                pool += [r, tuple(sorted({*r, *rule}))]
        pool = list(dict.fromkeys(pool))
        while pool and len(rules) + 1 < score.limits.max_rules:
            new, changed = best_insertion(score, rules, pool)
            if new >= loss - 1e-5:
                break
            rules, loss = score.tidy(changed), new
        if loss == start:
            break
        rules = polish(score, rules)
    return rules
