"""Reads the queue entries of format 1. bridge/format1.mjs does the same for the host."""

from keine_tui.edits.edit import Edit
from keine_tui.edits.policy import Policy, Turn
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.steps import Place, Replacing, Sending, Step, Way, Write
from keine_tui.history.marks import known_op
from keine_tui.log.values import Json


def edit_from_format_1(stored: Json) -> Edit:
    intent = stored["intent"]
    policy = Policy.decide(
        Turn(stored["turn"]),
        stored["created"],
        sends=any(step["send"] for step in stored["steps"]),
        to_end=any(step["to_end"] for step in stored["steps"]),
    )
    arguments = {
        "targets": [{"id": message_id, "seq": None} for message_id in intent["targets"]],
        "edges": intent["edges"],
        "images": intent["images"],
        "codes": [],
        "edit": stored["undoes"],
    }
    return Edit(
        key=stored["key"],
        session=stored["session"],
        op=known_op(stored["op"]),
        created=stored["created"],
        seen=stored["seen"],
        steps=tuple(_step(step) for step in stored["steps"]),
        policy=policy,
        arguments=arguments,
        prompt=Prompt.from_json(intent["prompt"]) if intent["prompt"] else None,
    )


def _step(stored: Json) -> Step:
    place = Place.from_json(stored)
    if stored["send"]:
        return Sending(stored["key"], stored["send"], place if place.ids else None)
    writes = tuple(Write.from_json(write) for write in stored["writes"])
    return Replacing(stored["key"], _way(writes[0]), place, writes, stored["optional"])


def _way(first: Write) -> Way:
    """Format 1 does not say what a step does. Its first event tells."""
    if first.type == "step/start":
        return Way.REPLAY
    if first.type == "tool/result" or "editedBy" in first.message["source"]:
        return Way.REWORD
    return Way.HIDE
