"""A model's rules as a table of IF and THEN."""

from collections.abc import Iterator

from roughsql.export.blocks import Block, Cell, Line, Paragraph, Table
from roughsql.export.evidence import evidence_blocks
from roughsql.export.summary import headline, spotlight, title
from roughsql.export.words import decision_words, percent, premise_words, times, value_words
from roughsql.model.rules import Counts, Rule, RuleSet
from roughsql.model.values import Value, text_of
from roughsql.notes import count_of
from roughsql.scoring.quality import wilson_interval


def model_blocks(model: RuleSet) -> Iterator[Block]:
    yield title(model)
    yield from headline(model)
    yield rule_table(model)
    yield from _footnotes(model)
    yield from evidence_blocks(model)


def rule_table(model: RuleSet) -> Table:
    rare = spotlight(model) if model.focus is None else None
    headers = ["#", "Rule", "Rows", "Confidence", "Lift"]
    if rare is not None:
        headers[4:] = [f"Share {value_words(rare)[:8]}", "Its lift"]
    headers += ["Held out"] * (model.holdout is not None)
    rows: list[list[Cell]] = [
        [str(number), _lines(model, rule, number), *_figures(model, rule, rare)]
        for number, rule in enumerate(model.rules, 1)
    ]
    return Table(headers, rows, "><" + ">" * (len(headers) - 2))


def _lines(model: RuleSet, rule: Rule, number: int) -> list[Line]:
    decision = decision_words(model, rule.decision)
    if not rule.conditions:
        return [Line("ELSE " if number > 1 else "ALWAYS ", decision, "decision")]
    first, *others = premise_words(rule)
    follows = number > 1 and model.ordered and (rule.fallback or not model.disjoint)
    return [
        Line("ELSE IF " if follows else "IF ", first),
        *(Line("  AND ", words) for words in others),
        Line("THEN ", decision, "decision"),
    ]


def _figures(model: RuleSet, rule: Rule, rare: Value | None) -> list[Cell]:
    shown = rule.decision if rare is None else rare
    basis = model.basis(rule)
    share = model.correct(shown, basis) / sum(basis.values())
    usual = model.correct(shown, model.distribution) / model.rows
    figures: list[Cell] = [f"{rule.covered:,}", percent(model.confidence(rule))]
    figures += [] if rare is None else [percent(share)]
    figures.append(times(share / usual) if usual else "-")
    return figures + ([_held_out(rule.holdout)] if model.holdout else [])


def _held_out(held: Counts | None) -> str:
    if held is None or not held.covered:
        return "-"
    low, high = wilson_interval(held.correct, held.covered)
    return f"{percent(held.correct / held.covered, 0)} ({low * 100:.0f}-{high * 100:.0f})"


def _footnotes(model: RuleSet) -> Iterator[Paragraph]:
    if model.holdout:
        held = count_of(sum(model.holdout.distribution.values()), "row")
        yield Paragraph(
            f"Held out: confidence, with its 95% interval, on {held} that the search never saw "
            f"({model.holdout.chosen}). Other figures count all rows.",
            "faint",
        )
    elif model.folds:
        yield Paragraph(
            "Nothing was held out from these rules. The folds test the method.", "faint"
        )
    else:
        yield Paragraph(
            "Nothing was held out, so these figures may flatter the rules. --folds 5 checks them.",
            "faint",
        )
    rare = spotlight(model)
    if model.focus is None and rare is not None and all(r.decision != rare for r in model.rules):
        yield Paragraph(f"--for {text_of(rare)} lists that outcome's segments.", "faint")
    if model.undecided:
        rows = count_of(model.undecided, "row")
        yield Paragraph(f"Left out: {rows} with no value for {model.outcome.name}.", "faint")
