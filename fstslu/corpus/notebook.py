"""How a parse looks in Jupyter."""

import json
from html import escape

from fstslu._io.palette import concept_colours
from fstslu.corpus.parse import Concept, Parse


def parse_html(parse: Parse) -> str:
    """The intent, then the text with each concept boxed. Styles are inline, since notebooks strip others."""
    colours = concept_colours(concept.name for concept in parse.concepts)
    parts, reached = [], 0
    if parse.has_intent_label:
        intent = escape(parse.intent or "out of scope")
        parts.append(f'<span style="margin-right:1em"><b>{intent}</b>{_share(parse.confidence)}</span>')
    for concept in parse.concepts:
        parts += escape(parse.text[reached : concept.start]), _boxed(concept, colours[concept.name])
        reached = concept.end
    return f'<div style="line-height:2.2">{"".join(parts)}{escape(parse.text[reached:])}</div>'


def _boxed(concept: Concept, colour: str) -> str:
    label = concept.name
    if concept.value not in (None, concept.text):
        label += f" = {json.dumps(concept.value, ensure_ascii=False)}"
    return (
        f'<span style="padding:.25em .4em;border-radius:.3em;background:{colour}22">{escape(concept.text)} '
        f'<small style="color:{colour};font-weight:600">{escape(label)}</small>'
        f"{_share(concept.confidence)}</span>"
    )


def _share(confidence: float | None) -> str:
    return "" if confidence is None else f' <small style="opacity:.65">{confidence:.0%}</small>'
