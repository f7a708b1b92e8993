"""Why an edit is held or still waits, in words."""

from typing import assert_never

from keine_tui.edits.notes import Note, Reason
from keine_tui.locale import _

LASTING = (Reason.CANNOT_OPEN, Reason.HOST_ERROR, Reason.OUT_OF_STEP)
"""Reasons to wait that say more than the host's present state does, and so are kept beside the edit."""


def note_text(note: Note) -> str:
    return _wording(note.reason).format(detail=note.detail)


def _wording(reason: Reason) -> str:
    match reason:
        case Reason.MOVED:
            return _("The conversation has moved since the preview. Preview the edit again, or drop it.")
        case Reason.OVERTAKEN:
            return _("The agent went on before this edit could be applied. Preview it again, or drop it.")
        case Reason.EXPIRED:
            return _("It waited more than a day, so it will not start the agent by itself. Preview it again.")
        case Reason.NOT_TAKEN:
            return _("DSH stopped before it took the prompt. The text is kept: preview it again to send it.")
        case Reason.TAKEN:
            return _("The agent took the prompt first. Preview the edit again, to recall it from the conversation.")
        case Reason.IMAGE_REFUSED:
            return _("DSH refused an image, and nothing was hidden: {detail}")
        case Reason.NO_OWN_TURN:
            return _("This DSH cannot trim a tool's output or restore replies: it fails keine's checks.")
        case Reason.OLD_HOST:
            return _(
                "This version of DSH is too old for the edit, so nothing was written. Upgrade DSH to 0.2 or later."
            )
        case Reason.UNSUPPORTED:
            return _("This DSH fails keine's compatibility check ({detail}). Upgrade keine, then run `keine connect`.")
        case Reason.UNREADABLE_STORE:
            return _("This DSH keeps its sessions in a store that keine cannot read ({detail}).")
        case Reason.NO_FOLDER:
            return _("The project folder {detail} is gone, and DSH starts no turn without it. Put it back first.")
        case Reason.ARCHIVED:
            return _("The session is archived, so DSH would not answer. Unarchive it in DSH first.")
        case Reason.PROJECTED:
            return _("A plugin has changed the message that this edit takes its words from. Make the edit again.")
        case Reason.IMAGE_FOUND:
            return _("DSH has the image {detail} after all, so nothing was removed. Drop this fix.")
        case Reason.NOT_FILED:
            return _("The copy is made, but DSH could not put it into its workspace: {detail}")
        case Reason.NOT_ARCHIVED:
            return _("The copy is made, but DSH could not archive the original: {detail}")
        case Reason.REFUSED:
            return _("DSH refused the edit: {detail}")
        case Reason.OTHER_RESULT:
            return _("{detail} answered, but the log does not show the planned edit. Review what is hidden.")
        case Reason.DAMAGED:
            return _("The queue file is damaged. Drop it, and make the edit again.")
        case Reason.NEWER_FORMAT:
            return _("A newer keine queued this edit. Upgrade keine.")
        case Reason.BUSY:
            return _("The agent is working.")
        case Reason.COLD:
            return _("It is applied as the session next opens, before the model's next request.")
        case Reason.CLAIMED:
            return _("It is being applied.")
        case Reason.SEVERAL_HOSTS:
            return _(
                "DSH runs more than once on this home, and none has the session open. Open it in the one that you use."
            )
        case Reason.WRITER_HELD:
            return _("Another DSH has the session open. If it has the bridge, it applies the edit when it next can.")
        case Reason.UNREACHABLE:
            return _("DSH did not answer ({detail}). `keine queue flush` tries again.")
        case Reason.UNSAVED:
            return _(
                "DSH has made the edit, and cannot save it to disk ({detail}). It cannot be dropped now. "
                "Free some space: DSH saves it then, or makes it again after a restart."
            )
        case Reason.CANNOT_OPEN:
            return _("DSH cannot open the session: {detail}")
        case Reason.HOST_ERROR:
            return _("DSH failed, and the edit will be tried again: {detail}")
        case Reason.OUT_OF_STEP:
            return _("DSH's view of the session differs from the log on disk, so keine sent nothing.")
        case _:
            assert_never(reason)


def no_route_text() -> str:
    return _("DSH is running without a web server, as under its acp profile, so keine cannot reach it.")


def outdated_text() -> str:
    return _("The bridge is from another version of keine. Run `keine connect`.")
