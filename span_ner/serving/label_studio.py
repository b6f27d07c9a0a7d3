"""Label Studio's protocol for an ML backend: a project's config and tasks -> predictions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, expect, field, list_field
from span_ner.formats.shared.notes import quote
from span_ner.scoring.labels import listed
from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)

LEAST_SCORE = 0.05  # a span below it is taken to be surely no entity
_MAPPING = 'Give a label the model\'s names for it: <Label value="Person" predicted_values="PER"/>.'


@dataclass
class Control:
    """A `<Labels>` tag, with the `<Text>` that it marks."""

    name: str
    text_name: str
    data_key: str
    labels: dict[str, str]  # the model's label -> the project's


def set_up(request: Any, labels: Sequence[str], version: str) -> Record:
    """Check a project as it connects, and say which of the model's labels it will not get."""
    controls = read_controls(field(expect(request, dict, "the body"), "schema", str), labels)
    if unused := set(labels).difference(*(control.labels for control in controls)):
        logger.warning(f"The Label Studio project has no label for {listed(unused)}. {_MAPPING}")
    return {"model_version": version}


def predict(request: Any, tagger: Tagger, version: str) -> Record:
    """A prediction for each task. Its score is that of the model's least certain decision."""
    request = expect(request, dict, "the body")
    controls = read_controls(field(request, "label_config", str), tagger.labels)
    tasks = list_field(request, "tasks", dict)
    predictions: list[Record] = [
        {"model_version": version, "score": 1.0, "result": []} for _ in tasks
    ]
    for key in dict.fromkeys(control.data_key for control in controls):
        documents = [Document(_text(task, key)) for task in tasks]
        found = list(tagger.pipe(documents))
        candidates = tagger.pipe(documents, LEAST_SCORE, flat=False)
        for prediction, shown, possible in zip(predictions, found, candidates, strict=True):
            for control in (control for control in controls if control.data_key == key):
                prediction["result"] += _regions(shown, control)
                prediction["score"] = min(prediction["score"], _certainty(shown, possible, control))
    return {"results": predictions}


def read_controls(config: str, labels: Sequence[str]) -> list[Control]:
    """The parts of a labelling config that offer some of these labels."""
    if "<!ENTITY" in config:
        raise UserError("The labelling config declares XML entities. Write their text in place.")
    try:
        elements = list(ElementTree.fromstring(config.strip()).iter())
    except (ElementTree.ParseError, UnicodeEncodeError) as error:
        raise UserError(f"The labelling config is not well-formed XML: {error}.") from None
    texts = {each.get("name"): each for each in elements if each.tag.lower() == "text"}
    controls = [
        _control(each, texts[each.get("toName")], labels)
        for each in elements
        if each.tag.lower() == "labels" and each.get("toName") in texts
    ]
    if not controls:
        raise UserError("The labelling config needs a <Labels> whose toName is that of a <Text>.")
    if not any(control.labels for control in controls):
        raise UserError(f"The project has none of the model's labels: {listed(labels)}. {_MAPPING}")
    return [control for control in controls if control.labels]


def _control(tag: ElementTree.Element, text: ElementTree.Element, labels: Sequence[str]) -> Control:
    if text.get("valueType", "").lower() == "url":
        raise UserError("The project's texts are at URLs, which are never fetched. Import them.")
    if not (variable := text.get("value", "")).startswith("$"):
        raise UserError(f'The <Text> has the value {quote(variable)}. Name a key, as "$text".')
    offered: dict[str, str] = {}  # a name -> what a result must say for it
    choices = [each.attrib for each in tag.iter() if each.tag.lower() == "label"]
    for attribute in ("value", "alias", "predicted_values"):  # the later outranks the earlier
        for choice in (choice for choice in choices if choice.keys() >= {attribute, "value"}):
            given = choice[attribute]
            for name in given.split(",") if attribute == "predicted_values" else [given]:
                offered[name.strip()] = choice.get("alias") or choice["value"]
    offered = {name.casefold(): label for name, label in offered.items()} | offered
    mapped = {n: own for n in labels if (own := offered.get(n) or offered.get(n.casefold()))}
    return Control(tag.get("name", ""), text.get("name", ""), variable[1:], mapped)


def _text(task: Record, key: str) -> str:
    """A key such as `mail.body` may lead into an object."""
    data = field(task, "data", dict)
    value: Any = data
    for part in [key] if key in data else key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value
    # One such task must not cost the others their predictions.
    logger.warning(f"Label Studio's task {quote(task.get('id'))} has no text under {quote(key)}.")
    return ""


def _regions(document: Document, control: Control) -> list[Record]:
    """Label Studio counts code points too. Of two entities that become one, the likelier stays."""
    entities = sorted(document.entities, key=lambda entity: -(entity.score or 0.0))
    mapped = [
        replace(e, label=control.labels[e.label]) for e in entities if e.label in control.labels
    ]
    return [
        {
            "id": f"{control.name}-{index}",
            "from_name": control.name,
            "to_name": control.text_name,
            "type": "labels",
            "value": {"start": e.start, "end": e.end, "text": e.text, "labels": [e.label]},
            "score": e.score,
        }
        for index, e in enumerate(Document(document.text, mapped).entities)
    ]


def _certainty(shown: Document, possible: Document, control: Control) -> float:
    """The least of each shown entity's score, and of 1 less the score of each that is not shown."""
    certainties = {e.key: 1 - (e.score or 0.0) for e in possible.entities}
    certainties |= {e.key: 1.0 if e.score is None else e.score for e in shown.entities}
    return min((p for key, p in certainties.items() if key[2] in control.labels), default=1.0)
