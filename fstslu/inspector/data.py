"""Everything that the inspector shows of one input, as JSON data."""

import warnings
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from fstslu._io.palette import concept_colours
from fstslu.combine.voting import Vote
from fstslu.corpus import Parse
from fstslu.decode.pipeline import Decoder
from fstslu.errors import FstsluWarning, suggestion
from fstslu.inspector.explanations import Explainer
from fstslu.inspector.paths import find_path, losses
from fstslu.inspector.votes import votes
from fstslu.lattice import ConceptLattice, Kind, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.picture import Picture, Shown, as_concepts
from fstslu.model import Context, Input, Model
from fstslu.scoring.scorer import same_name_and_value
from fstslu.systems.base import ParseContext

READINGS, MAX_ARCS = 8, 300
# Wider than parsing needs, since the losers are what one comes to see.
_BEAMS = BEAMS.lattice[1:]
_LARGE_LATTICE = 50_000


def inspect(
    model: Model,
    given: Input,
    *,
    now: datetime | None = None,
    context: Context | None = None,
    reference: Parse | None = None,
    nbest: int = READINGS,
) -> dict[str, Any]:
    """The readings of a text or a word lattice, the lattices and votes behind them, and any reference's fate.

    A reference without an intent label accepts any intent.
    """
    if reference:
        _warn_of_unknown_labels(model, reference)
    words, (decoder, setting) = WordLattice.of_utterance(given), model.internals(now, context)
    readings = model.nbest(words, nbest, now=setting.now, context=context)
    right = next((at for at, it in enumerate(readings) if reference and _is_right(it, reference)), None)
    # A recogniser's reading can be right with other words than the reference's.
    wanted = reference if right is None else readings[right]
    is_loose = reference is not None and (words.text is None or words.text != reference.text)

    decoding = decoder.decode(words, setting, _BEAMS[0], with_rivals=True)
    systems = [name for name in model.stages if name not in ("system", "decided")]
    searches = {
        name: _search(decoder, name, words, setting, wanted, is_loose)
        for name in systems + ["decided"] * (len(systems) > 1 or isinstance(decoding.voted, Vote))
    }
    heard = {"words": words} | (
        {} if decoding.decided.words is words else {"rescored": decoding.decided.words}
    )
    lattices = []
    for name, lattice in heard.items():
        plain = as_concepts(lattice)
        path = find_path(plain, reference, words_only=True) if reference else None
        lattices.append(_lattice(name, plain, readings, path, Explainer(decoder, name, setting), True))
    for name, (decoded, path) in searches.items():
        title = "voted" if name == "decided" and decoder.voters else name
        lattices.append(_lattice(title, decoded, readings, path, Explainer(decoder, name, setting), False))

    # A vote always reads the narrowest lattices.
    beam = BEAMS.vote if isinstance(decoding.voted, Vote) else _BEAMS[0]
    ballots = {name: decoder.stage(name, words, setting, beam) for name in systems}
    parses = [*readings, *([reference] if reference else [])]
    names = [concept.name for parse in parses for concept in parse.concepts]
    names += [arc["concept"] for lattice in lattices for arc in lattice["arcs"] if arc["concept"]]
    return {
        "systems": model.systems,
        "readings": [_parse(reading) for reading in readings],
        "reference": reference and {**_parse(reference), "reading": right},
        "lattices": lattices,
        "votes": votes(decoder, ballots, decoding, setting),
        "colours": list(map(list, concept_colours(names).items())),
    }


def _warn_of_unknown_labels(model: Model, reference: Parse) -> None:
    labels = [("concept", concept.name, model.concepts) for concept in reference.concepts]
    for kind, name, known in [("intent", reference.intent, model.intents), *labels]:
        if name is not None and name not in known:
            cause = (
                f"the model has no {kind} {name!r}, so no path is the reference's{suggestion(name, known)}"
            )
            warnings.warn(cause, FstsluWarning, stacklevel=3)


def _is_right(reading: Parse, reference: Parse) -> bool:
    return (
        (not reference.has_intent_label or reading.intent == reference.intent)
        and len(reading.concepts) == len(reference.concepts)
        and all(map(same_name_and_value, reference.concepts, reading.concepts))
    )


def _search(
    decoder: Decoder,
    name: str,
    words: WordLattice,
    setting: ParseContext,
    wanted: Parse | None,
    is_loose: bool,
) -> tuple[ConceptLattice, list[int] | None]:
    """A stage's lattice and the wanted path in it. The beam widens until that path is there."""
    lattices = []
    for beam in _BEAMS:
        lattices.append(lattice := decoder.stage(name, words, setting, beam))
        if wanted and (path := find_path(lattice, wanted, concepts_only=is_loose)) is not None:
            return lattice, path
        if not wanted or len(lattice.graph.costs) > _LARGE_LATTICE:
            break
    return lattices[0], None


def _lattice(
    name: str,
    lattice: ConceptLattice,
    readings: Sequence[Parse],
    right: list[int] | None,
    explainer: Explainer,
    words_only: bool,
) -> dict[str, Any]:
    paths = [find_path(lattice, reading, words_only=words_only) for reading in readings]
    picture = Picture.of(lattice, MAX_ARCS, [path for path in (*paths, right) if path is not None])
    shown = None if right is None else picture.path_of(right)
    return {
        "name": name,
        "is_words": words_only,
        "about": explainer.about,
        "note": picture.note,
        "total": picture.total if picture.arcs else 0.0,
        "arcs": [_arc(picture, arc) | explainer.explain(picture, at) for at, arc in enumerate(picture.arcs)],
        "readings": [None if path is None else picture.path_of(path) for path in paths],
        "reference": None if shown is None else {"path": shown, "losses": losses(picture, shown)},
    }


def _arc(picture: Picture, arc: Shown) -> dict[str, Any]:
    return {
        "source": arc.source,
        "target": arc.target,
        "words": picture.words(arc),
        "intent": (arc.intent.name or "out of scope") if arc.intent.kind else "",
        "concept": arc.concept,
        "tag": picture.tag(arc),
        "origin": ", ".join(arc.named(Kind.ORIGIN)),
        "cost": round(arc.cost, 4),
        "posterior": float(f"{arc.posterior:.4g}"),
        "rank": arc.rank,
    }


def _parse(parse: Parse) -> dict[str, Any]:
    """Without what a corpus line adds, such as its lists."""
    return Parse.to_dict(parse)
