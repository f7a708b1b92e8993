"""The messages that dsh-message-recall writes from version 0.3 on. bridge/recall.mjs has the same rules.

All of them are user messages. The plugin turns an edited reply into an assistant message on its way to the model.
"""

from keine_tui.log.values import Json, array, string

RECALL_PRODUCER = "message-recall"
EDIT_ACTION = "edit"
REROLL_ACTION = "reroll"
"""A copy of a prompt replaces that prompt and all after it. The model then answers again, with no new prompt."""
REROLL_WAKE_ACTION = "reroll-wake"
"""An inbox message that only starts the turn of a reroll. It never reaches the context."""


def get_recall_action(source: object) -> str:
    """Return the plugin's action for a message with `source`, or an empty string if another author wrote it."""
    if isinstance(source, dict) and source.get("producer") == RECALL_PRODUCER:
        return string(source.get("action"))
    return ""


def is_edited_reply(message: Json) -> bool:
    source = message.get("source")
    return get_recall_action(source) == EDIT_ACTION and message["source"].get("targetKind") == "assistant"


def build_reply_message(edited_reply: Json) -> Json:
    """Return the assistant message that the model gets for `edited_reply`: its text, then the old reply's calls."""
    source = edited_reply["source"]
    model_source = {
        "kind": "model",
        "provider": string(source.get("originalProvider")) or RECALL_PRODUCER,
        "model": string(source.get("originalModel")) or "edited",
    }
    content = [*array(edited_reply.get("content")), *array(source.get("preservedBlocks"))]
    return edited_reply | {"role": "assistant", "content": content, "source": model_source}
