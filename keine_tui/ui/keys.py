"""The one table of keys. A screen makes an `Action` of each of its keys, and the config may give it others."""

from typing import NamedTuple

lazy from textual.keys import Keys

from keine_tui.config import Config
from keine_tui.locale import N_, _


class Key(NamedTuple):
    name: str
    """The action's, in the config."""
    keys: str
    """The default ones, with commas between them."""
    label: str
    help: str


# With a Chinese input method on, ? / ! [ ] arrive in their full-width forms.
GROUPS = {
    "edit": [
        Key("recall", "r", N_("recall"), N_("Take back this prompt, and open it in the composer")),
        Key("resend", "e", N_("edit"), N_("Edit this turn's prompt, and send it again from here")),
        Key("rewrite", "E", N_("rewrite"), N_("Change this message in place; later turns stay")),
        Key("summarize", "s", N_("summarize"), N_("Put a short note in the place of this turn, or of the marked ones")),
        Key("redact", "R", N_("redact"), N_("Replace a secret with [redacted], everywhere in the context")),
        Key("compose", "i", N_("write"), N_("Write a new prompt, or go on with the newest draft")),
    ],
    "agent": [
        Key("stop", "S", N_("stop"), N_("Stop the agent")),
    ],
    "flipping": [
        Key("older_version", "<,《", N_("older"), N_("Show the version of this prompt before this one")),
        Key("newer_version", ">,》", N_("newer"), N_("Show the version of this prompt after this one")),
    ],
    "versions": [
        Key("keep_version", "u", N_("keep this one"), N_("Put this version into the context, and hide the other")),
        Key("compare", "tab", N_("compare"), N_("Show the version that the model gets beside this one, or not")),
        Key(
            "pin_version", "space", N_("put beside"), N_("Put this version on the right, to compare it with any other")
        ),
    ],
    "cut": [
        Key("delete_turn", "x", N_("delete turn"), N_("Delete this prompt and everything up to the next")),
        Key("delete_from", "D", N_("delete from here"), N_("Delete this message and all after it")),
    ],
    "prune": [
        Key("delete", "d", N_("delete"), N_("Delete this message with its step, or all that are marked")),
        Key("trim", "t", N_("trim"), N_("Replace an output, images, reasoning or arguments with a short note")),
        Key("shrink", "z", N_("shrink"), N_("Propose the trims that bring the context down to a target")),
        Key("mark", "space", N_("mark"), N_("Mark this row")),
        Key("mark_range", "v", N_("range"), N_("Start or end a range of marks")),
    ],
    "undo": [
        Key("undo", "u", N_("undo"), N_("Take back the newest edit; on a queued row, that row's edit")),
    ],
    "redo": [
        Key("redo", "U,ctrl+r", N_("redo"), N_("Make the edit that was last undone again")),
    ],
    "weight": [
        Key("filter", "/,、", N_("filter"), N_("Filter by kind, tool, size, age, text or failure")),
        Key("next_filter", "tab", N_("next filter"), N_("Go through the common filters")),
        Key("mark_all", "a", N_("mark all"), N_("Mark all that match")),
        Key("mark_heaviest", "T", N_("top 20"), N_("Mark the twenty heaviest tool results, tiny ones aside")),
    ],
    "hidden": [
        Key("restore", "u", N_("restore"), N_("Bring back what this edit hid")),
        Key("reuse", "e", N_("to composer"), N_("Put this hidden prompt into the composer")),
        Key("system_prompts", "a", N_("show system prompts"), N_("Show DSH's changes of the system prompt, or not")),
    ],
    "problems": [
        Key("fix", "f", N_("fix"), N_("Fix this problem")),
        Key("fix_all", "F", N_("fix all"), N_("Fix all that an edit can fix")),
        Key("mark_suspects", "a", N_("mark all"), N_("Mark all messages that this problem lists")),
        Key("export", "S", N_("export"), N_("Save what can be read as Markdown, in the current folder")),
    ],
    "queue": [
        Key("retry", "enter,r", N_("retry"), N_("Deliver this edit, preview it again, or open this draft")),
        Key("drop", "d", N_("drop"), N_("Drop this edit or draft")),
    ],
    "read": [
        Key("fold", "enter", N_("fold"), N_("Fold or unfold this row")),
        Key("unfold", "right", N_("unfold"), N_("Unfold this row")),
        Key("fold_up", "left", N_("fold"), N_("Fold this row")),
        Key("fold_all", "Z", N_("fold all"), N_("Fold all rows as they were at first, or unfold them all")),
    ],
    "landmarks": [
        Key("previous_turn", "[,【", N_("previous"), N_("Previous prompt; in the history, the edit above")),
        Key("next_turn", "],】", N_("next"), N_("Next prompt; in the history, the edit below")),
    ],
    "search": [
        Key("search", "/,、", N_("search"), N_("Search as you type, in folded text too")),
        Key("next_hit", "n", N_("next"), N_("Next hit")),
        Key("previous_hit", "N", N_("previous"), N_("Previous hit")),
    ],
    "message": [
        Key("copy", "y", N_("copy"), N_("Copy this message")),
        Key("pager", "P", N_("pager"), N_("Read this message in $PAGER")),
        Key("open_image", "o", N_("open image"), N_("Open the image in the system's viewer")),
        Key("show_image", "p", N_("preview"), N_("Preview the images here")),
    ],
    "jump": [
        Key("jump", "enter", N_("go to it"), N_("Show this row in the transcript")),
    ],
    "views": [
        Key("outline", "tab,O", N_("turns"), N_("Go between messages and turns. Typing a number goes to that turn")),
        Key("model_view", "m", N_("model's view"), N_("Exactly what the model receives")),
        Key("hidden", "h", N_("hidden"), N_("Show what is hidden here, in the history")),
        Key("history", "H,f3", N_("history"), N_("The session's edits, newest first")),
        Key("weight", "w", N_("weight"), N_("Messages by weight")),
        Key("problems", "!,！", N_("problems"), N_("What is wrong with the session")),
        Key("queue", "Q", N_("queue"), N_("Queued edits and drafts")),
    ],
    "rescue": [
        Key("copy_session", "C,f4", N_("copy session"), N_("Make a new session of what the model gets")),
    ],
    "copying": [
        Key("copy_until", "u", N_("stop at the cursor"), N_("Copy only up to the message under the cursor, or all")),
        Key("copy_archive", "a", N_("archive the original"), N_("Archive the original in DSH, or not")),
        Key("copy_folder", "tab", N_("folder"), N_("Choose the copy's project folder; complete its path")),
    ],
    "connect": [
        Key("connect", "c", N_("connect"), N_("Install the bridge, through which edits reach DSH")),
    ],
    "picker": [
        Key("open", "enter", N_("open"), N_("Open this session")),
        Key("search_all", "/,、,ctrl+f", N_("search text"), N_("Search the text of all sessions")),
    ],
    "composer": [
        Key("send", "ctrl+s", N_("send"), N_("Send, as the preview says")),
        Key("steer", "ctrl+n", N_("steer now"), N_("Send the prompt into the running turn, before the next step")),
        Key("add_image", "ctrl+o", N_("add image"), N_("Add an image by its path")),
        Key("paste_image", "ctrl+v,alt+v", N_("paste image"), N_("Add the image on the clipboard")),
        Key("external_editor", "ctrl+g", N_("editor"), N_("Edit the text in $EDITOR")),
        Key("switch", "tab", N_("attachments"), N_("Go between the text and the attachments; complete a path")),
        Key(
            "ask_model", "ctrl+l", N_("call the model for a draft"), N_("Call the session's model to draft the summary")
        ),
        Key("chat_down", "ctrl+down,alt+down", N_("down"), N_("Scroll the conversation down")),
        Key("chat_up", "ctrl+up,alt+up", N_("up"), N_("Scroll the conversation up")),
        Key("discard", "f8", N_("discard"), N_("Discard this draft")),
    ],
    "chips": [
        Key("previous_chip", "left,h", N_("previous"), N_("Previous attachment")),
        Key("next_chip", "right,l", N_("next"), N_("Next attachment")),
        Key("open_chip", "o", N_("open image"), N_("Open the image in the system's viewer")),
    ],
    "attached": [
        Key(
            "toggle_chip",
            "d,delete,backspace,space",
            N_("remove / put back"),
            N_("Remove this attachment, or put it back"),
        ),
        Key("show_chip", "enter,p", N_("preview"), N_("Preview the images here")),
    ],
    "gallery": [
        Key("trim_image", "t", N_("trim"), N_("Replace this image with a short note")),
    ],
    "confirm": [
        Key("confirm", "enter", N_("confirm"), N_("Go ahead")),
    ],
    "preview": [
        Key("edit_instead", "e", N_("edit and resend instead"), N_("Edit the prompt, and replace its reply too")),
        Key("keep_edges", "k", N_("keep first and last lines"), N_("Keep the output's first and last lines, or not")),
        Key("keep_lines", "l", N_("choose lines"), N_("Choose the lines of the output to keep")),
        Key("trim_outputs", "o", N_("output too"), N_("Trim outputs and images, or not")),
        Key("trim_reasoning", "r", N_("reasoning too"), N_("Trim the step's reasoning, or not")),
        Key("trim_arguments", "a", N_("arguments too"), N_("Trim the call's large arguments, or not")),
    ],
    "listing": [
        Key("list_messages", "tab", N_("every message"), N_("List every message, or one line for each turn")),
    ],
    "scrolling": [
        Key("scroll_down", "down,j,pagedown", N_("more"), N_("Scroll the preview down")),
        Key("scroll_up", "up,pageup", N_("up"), N_("Scroll the preview up")),
    ],
    "lines": [
        Key("start_range", "v,space", N_("start here"), N_("Start the lines to keep here; they end at the cursor")),
        Key("keep_range", "enter", N_("keep these"), N_("Keep these lines, and go back to the preview")),
        Key("find_line", "/,、", N_("search"), N_("Search the output")),
        Key("next_line_found", "n", N_("next"), N_("Next hit")),
    ],
    "shrinking": [
        Key("trim_ticked", "enter", N_("preview"), N_("Preview the trims that are ticked")),
        Key("tick", "space", N_("tick / untick"), N_("Tick this line, or untick it")),
        Key("set_target", "tab", N_("target"), N_("Set the target, in tokens or percent")),
    ],
    "redacting": [
        Key("redact_scope", "tab", N_("all sessions"), N_("Redact in all sessions, or in this one only")),
    ],
    "move": [
        Key("down", "j,down", N_("down"), N_("Next row")),
        Key("up", "k,up", N_("up"), N_("Previous row")),
        Key("page_down", "pagedown,ctrl+d", N_("page down"), N_("Scroll a page down")),
        Key("page_up", "pageup,ctrl+u", N_("page up"), N_("Scroll a page up")),
        Key("line_down", "J,ctrl+e", N_("line down"), N_("Scroll a line down, in the detail pane if there is one")),
        Key("line_up", "K,ctrl+y", N_("line up"), N_("Scroll a line up")),
        Key("half_page_down", "}", N_("half page down"), N_("Scroll half a page down")),
        Key("half_page_up", "{", N_("half page up"), N_("Scroll half a page up")),
        Key("first", "g,home", N_("top"), N_("Go to the first row")),
        Key("last", "G,end", N_("end"), N_("Go to the last row")),
    ],
    "general": [
        Key("help", "?,？,f1", N_("help"), N_("Show these keys")),
        Key("palette", "ctrl+p", N_("palette"), N_("Find an action by its name")),
        Key("theme", "ctrl+t", N_("theme"), N_("Switch between the light and the dark theme")),
        Key("back", "escape", N_("back"), N_("Go back; a draft is kept")),
        Key("quit", "q,ctrl+q,ctrl+c", N_("quit"), N_("Quit")),
    ],
}
KEYS = {key.name: key for group in GROUPS.values() for key in group}

JOBS = {
    N_("On this screen"): (
        *(
            "picker",
            "hidden",
            "weight",
            "problems",
            "queue",
            "jump",
            "confirm",
            "preview",
            "listing",
            "scrolling",
            "copying",
        ),
        *("lines", "shrinking", "redacting", "versions"),
    ),
    N_("Write"): ("composer",),
    N_("Attachments"): ("chips", "attached", "gallery"),
    N_("Delete and trim"): ("prune", "cut"),
    N_("Reword, and ask again"): ("edit", "agent", "flipping"),
    N_("Take back"): ("undo", "redo"),
    N_("Look at the session"): ("views",),
    N_("Read and search"): ("read", "landmarks", "search", "message"),
    N_("Connect and rescue"): ("connect", "rescue"),
    N_("Move"): ("move",),
    N_("Anywhere"): ("general",),
}
"""The headings of help, each with its groups."""

_READING = ("read", "landmarks", "search", "message", "connect", "move", "general")
SCREENS = {
    "transcript": ("edit", "agent", "flipping", "cut", "prune", "undo", "redo", "views", "rescue", *_READING),
    "hidden": ("hidden", "redo", *_READING),
    "weight": ("weight", "prune", "undo", "redo", "jump", "message", "connect", "move", "general"),
    "problems": ("problems", "rescue", "prune", "undo", "redo", "jump", "message", "connect", "move", "general"),
    "versions": ("versions", "flipping", "read", "message", "move", "general"),
    "queue": ("queue", "connect", "move", "general"),
    "picker": ("picker", "move", "general"),
    "list": ("confirm", "move", "general"),
    "composer": ("composer", "general"),
    "chips": ("chips", "attached"),
    "gallery": ("chips", "gallery", "general"),
    "dialog": ("confirm", "scrolling", "general"),
    "copy": ("confirm", "scrolling", "copying", "connect", "general"),
    "preview": ("confirm", "scrolling", "preview", "listing", "connect", "general"),
    "lines": ("lines", "move", "general"),
    "shrink": ("shrinking", "move", "general"),
    "redact": ("confirm", "scrolling", "redacting", "general"),
}
"""The groups of each screen, against which a config's keys are checked without loading the screen.

While the composer's attachments have the focus, their keys come before the composer's own.
"""
_GIVE_WAY = (
    *("redo", "history", "copy_session", "summarize", "redact", "shrink", "ask_model"),
    *("keep_lines", "trim_outputs", "trim_reasoning", "trim_arguments"),
    *("outline", "unfold", "fold_up", "fold_all", "pager", "system_prompts", "chat_down", "chat_up"),
    *("stop", "steer", "older_version", "newer_version", "keep_version", "compare", "pin_version"),
    *("line_down", "line_up", "half_page_down", "half_page_up"),
    *(key.name for group in ("listing", "scrolling", "lines", "shrinking", "redacting") for key in GROUPS[group]),
)
"""A config may be older than these actions, and use their keys for others. One with no key left is in the palette."""
AHEAD_OF_TEXT = {
    "back",
    "quit",
    "open",
    "jump",
    "fold",
    "confirm",
    "copy_folder",
    "keep_range",
    "trim_ticked",
    "redact_scope",
    *(key.name for key in GROUPS["composer"]),
}
"""These keep their keys while text is being edited. Any other gives way to the text widget's own."""


def names_on(screen: str) -> list[str]:
    return [key.name for group in SCREENS[screen] for key in GROUPS[group]]


def keymap(config: Config) -> dict[str, tuple[str, ...]]:
    """The keys of every action, with the user's own. Raises Refusal for one that cannot work."""
    own = {name: tuple(keys.replace("，", ",").replace(" ", "").split(",")) for name, keys in config.keys.items()}
    found = {name: tuple(key.keys.split(",")) for name, key in KEYS.items()} | own

    for name in _GIVE_WAY:
        if own and name not in own:
            found[name] = tuple(key for key in found[name] if _rival(name, key, own) is None)

    for name, keys in own.items():
        if name not in KEYS:
            raise config.error(name, _("{name} is no action. docs/keys.md lists them.").format(name=name))
        for key in keys:
            if not _is_key(key):
                problem = _('“{key}” is no key. Write it like "x", "X", "ctrl+x" or "f2".')
                raise config.error(name, problem.format(key=key))
            rival = _rival(name, key, found)
            if rival:
                raise config.error(name, _("{key} is already the key of {name}.").format(key=key, name=rival))
    return found


def _is_key(key: str) -> bool:
    if len(key) == 1:
        return True
    *modifiers, base = key.split("+")
    named = {known.value.rpartition("+")[2] for known in Keys} | {"space"}
    return set(modifiers) <= {"ctrl", "alt", "shift"} and (len(base) == 1 or base in named)


def _rival(name: str, key: str, keys_by_action: dict[str, tuple[str, ...]]) -> str | None:
    """Another action that has the key on a screen with this one."""
    for screen in SCREENS:
        neighbours = names_on(screen)
        if name not in neighbours:
            continue
        for other in neighbours:
            if other != name and key in keys_by_action.get(other, ()):
                return other
    return None
