"""Rules that overlap, put in order for a vote. Value reduction and LEM2 share this."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from roughsql.measures import Counts
from roughsql.miners.base import Found
from roughsql.miners.exact.drafting import Drafting
from roughsql.model.rules import Rule
from roughsql.model.values import text_of


def as_vote(draft: Drafting, rules: Sequence[Rule], counts: Counts) -> Found:
    """Each rule has a vote for every row that it gets right. The best supported come first.

    The last rule takes its counts afterwards, when it is known which rows no other matches.
    """
    wanted = draft.wanted([rule.conditions for rule in rules], counts)
    kept = [rules[each] for each in np.flatnonzero(wanted).tolist() if rules[each].conditions]
    voters = [
        replace(
            rule,
            votes=rule.distribution.get("true" if draft.focused else text_of(rule.decision), 1),
        )
        for rule in kept
    ]
    voters.sort(key=lambda rule: -rule.votes)
    most = draft.limits.max_rules
    voters = voters[: most - 1] if most else voters
    return draft.found([*voters, draft.default(draft.counts * 0)], ordered=False)
