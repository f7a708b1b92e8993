"""The rules that keine and its bridge must both know. Each case of cases.json is put to both."""

import hashlib
import json
import os
import time
from pathlib import Path

import pytest

from keine_tui.edits.claims import Claim, Claimant
from keine_tui.edits.entries import EntryName
from keine_tui.edits.events import source_for_copy
from keine_tui.edits.format1 import edit_from_format_1
from keine_tui.edits.locating import Locator
from keine_tui.edits.markers import marker_for
from keine_tui.edits.policy import Policy, Turn
from keine_tui.edits.queue import Queue
from keine_tui.edits.steps import Quote, step_from_json, step_to_json
from keine_tui.history.content import text_block
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.surface import Surface
from keine_tui.log.events import Role
from tests.support.rig import ask_bridge_code
from tests.support.stored import STORED

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))
NO_SUCH_PROCESS = 2**22 + 1
CREATED = 1000
DAY = 24 * 60 * 60 * 1000
PLACE = {"expect": [], "occurrence": [0, 1], "to_end": False, "calls": [], "markers": []}


def slots(case):
    """In the table, `r>c` is the result r of the call c."""
    return [dict(zip(("id", "answers"), name.split(">"), strict=False)) for name in case["surface"]]


def step(case):
    writes = [{"type": "user/message", "data": {"id": name}} for name in case.get("replays", ["marker"])]
    kind = "replay" if "replays" in case else "hide"
    return {"key": "k", "kind": kind, "place": PLACE | case["place"], "writes": writes, "optional": False}


def neighbours(case):
    """In the table, a message is `role:text`. The one to hide stands between those before and after."""
    found = []
    for role, _colon, text in (name.partition(":") for name in [*case["before"], "user:going", *case["after"]]):
        message = {"role": role, "content": [text_block(text)] if text else []}
        found.append({"event": {"type": f"{role}/message"}, "message": message})
    return found


def format_1_edit(case):
    only = PLACE | {"key": "k", "expect": ["a"], "to_end": case["to_end"], "optional": False}
    only |= {"send": {"id": "p"} if case["sends"] else None, "writes": [{"type": "step/start", "data": {}}]}
    intent = {"targets": [], "edges": False, "images": [], "prompt": None}
    about = {"key": "k", "session": "s", "op": "delete", "created": CREATED, "seen": 0, "undoes": ""}
    return about | {"turn": case["turn"], "intent": intent, "steps": [only]}


def stored_edits():
    return [json.loads(path.read_bytes())["edit"] for path in sorted(STORED.glob("1*/keine-tui/queue/*/*.json"))]


class Python:
    def folders(self, case):
        return Queue(Path(), case["session"]).folder.name

    def names(self, case):
        name = EntryName.parse(case["name"])
        return [bool(name and not name.conflict), str(name.claim) if name and name.claim else None]

    def claims(self, case):
        pid = os.getpid() if case["process runs"] else NO_SUCH_PROCESS
        return Claim(Claimant.KEINE, pid).holds(time.time() - case["seconds old"])

    def places(self, case):
        surface = Surface()
        for seq, slot in enumerate(slots(case)):
            surface.append(Node(Role.USER, seq, 0, None, {"id": slot["id"], "toolCallId": slot.get("answers")}))
        covered = Locator(surface).covered_by(step_from_json(step(case)))
        return covered and [covered[0].seq, covered[-1].seq + 1]

    def policies(self, case):
        return edit_from_format_1(format_1_edit(case)).policy.to_json()

    def inherited(self, case):
        return Policy.decide(Turn(case["turn"]), CREATED, sends=False, to_end=case["turn"] == "own").to_json()

    def markers(self, case):
        surface = Surface()
        for seq, each in enumerate(neighbours(case)):
            role = Role(each["message"]["role"])
            surface.append(Node(role, seq, 0, None, each["message"] if role is Role.USER else each))
        going = [surface.by_seq[len(case["before"])]]
        return marker_for(going, going, surface)[0]["text"]

    def sources(self, case):
        node = Node(Role.USER, 0, 0, None, case)
        node.kind = Kind.PROMPT if case["typed"] else Kind.CONTEXT
        return source_for_copy(node)

    def digests(self, case):
        node = Node(Role.USER, 0, 0, None, case)
        node.content_seq = 0
        return Quote.of(node).digest


@pytest.fixture(scope="module")
def bridge_answers(tmp_path_factory):
    """The bridge's own modules, run by the host's own Node."""
    questions = CASES | {
        "places": [[slots(case), step(case)] for case in CASES["places"]],
        "policies of format 1": [format_1_edit(case) for case in CASES["policies of format 1"]],
        "markers": [[neighbours(case), len(case["before"])] for case in CASES["markers"]],
        "stored": stored_edits(),
    }
    imports = {
        "claims.mjs": "keineStillHolds",
        "format1.mjs": "editFromFormat1",
        "forks/inheriting.mjs": "policyFor",
        "forks/steps.mjs": "markerText, sourceForCopy",
        "locating.mjs": "coveredBy",
        "projections.mjs": "digestOfText",
        "queue.mjs": "folderName, parseName",
    }
    answers = f"""(() => {{
        const claimIn = parts => (parts?.claimant ? `${{parts.claimant}}-${{parts.pid}}` : null)
        const pidOf = each => (each['process runs'] ? process.pid : {NO_SUCH_PROCESS})
        const ends = found => found && [found.start, found.stop]
        const markerIn = ([nodes, at]) => markerText(nodes, at, new Set([nodes[at]]))
        return {{
          folders: given.folders.map(each => folderName(each.session)),
          names: given.names.map(each => parseName(each.name)).map(parts => [parts !== null, claimIn(parts)]),
          claims: given['claims of a keine'].map(each =>
            keineStillHolds(pidOf(each), Date.now() - 1000 * each['seconds old'])),
          places: given.places.map(([slots, step]) => ends(coveredBy(slots, step))),
          policies: given['policies of format 1'].map(edit => editFromFormat1(edit).policy),
          inherited: given['policies of an inherited edit'].map(each => policyFor(each.turn)),
          markers: given.markers.map(markerIn),
          sources: given['sources of copies'].map(each => sourceForCopy({{ isPrompt: each.typed, message: each }})),
          digests: given.digests.map(digestOfText),
          stored: given.stored.map(editFromFormat1),
        }}
    }})()"""
    return ask_bridge_code(tmp_path_factory.mktemp("rules"), imports, answers, questions)


def expected_policy(case):
    oldest, expires, at_turn_start, in_mid_turn = case["policy"]
    policy = {"turn": case["turn"], "oldest_log_format": oldest, "expires": CREATED + DAY if expires else None}
    return policy | {"at_turn_start": at_turn_start, "in_mid_turn": in_mid_turn}


RULES = {
    "folders": (CASES["folders"], lambda case: case["folder"]),
    "names": (CASES["names"], lambda case: [case["waits"], case["claim"]]),
    "claims": (CASES["claims of a keine"], lambda case: case["holds"]),
    "places": (CASES["places"], lambda case: case["covers"]),
    "policies": (CASES["policies of format 1"], expected_policy),
    "inherited": (CASES["policies of an inherited edit"], expected_policy),
    "markers": (CASES["markers"], lambda case: case["marker"]),
    "sources": (CASES["sources of copies"], lambda case: case["copy"]),
    "digests": (CASES["digests"], lambda case: hashlib.sha256(bytes.fromhex(case["hashed"])).hexdigest()),
}


@pytest.mark.parametrize("rule", RULES)
def test_keine_follows_the_table(rule):
    cases, expected = RULES[rule]
    for case in cases:
        assert getattr(Python(), rule)(case) == expected(case), case


@pytest.mark.parametrize("rule", RULES)
def test_the_bridge_follows_the_table(bridge_answers, rule):
    cases, expected = RULES[rule]
    for case, answer in zip(cases, bridge_answers[rule], strict=True):
        assert answer == expected(case), case


def test_the_bridge_reads_the_stored_entries_of_format_1_as_keine_does(bridge_answers):
    assert len(bridge_answers["stored"]) > 10
    for stored, theirs in zip(stored_edits(), bridge_answers["stored"], strict=True):
        ours = edit_from_format_1(stored)
        assert theirs["steps"] == json.loads(json.dumps([step_to_json(each) for each in ours.steps]))
        assert theirs["policy"] == ours.policy.to_json()
