"""The commands that set keine up: connect, disconnect, status and completion."""

import sys
from pathlib import Path

lazy import shtab

from keine_tui.cli.context import Context
from keine_tui.cli.output import emit, say
from keine_tui.cli.parser import whole_parser
from keine_tui.cli.typing_in import is_interactive
from keine_tui.editor import status
from keine_tui.editor.compatibility import describe_limitation, list_limited_features
from keine_tui.edits.copying.store import CopyQueue
from keine_tui.edits.queue import Queue
from keine_tui.errors import Refusal
from keine_tui.hosts.capabilities import HostCapabilities
from keine_tui.hosts.http import origin
from keine_tui.hosts.install import allow_upload, installed
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import age
from keine_tui.log.home import Home
from keine_tui.log.homes import homes_besides, owner_of
from keine_tui.log.lookup import require_home
from keine_tui.log.values import Json


def _report(context: Context, home: Home, found: status.Status) -> int:
    other_homes = [] if context.args.home else homes_besides(home.path)
    hosts = [{"route": route.name, "url": origin(route.url)} for route, _state in found.hosts.routes]
    queued = sum(len(queue.entries()) for queue in Queue.all(home.path))
    queued += len(CopyQueue(home.path).entries())
    if context.json:
        capabilities = found.hosts.capabilities
        emit(
            {
                "home": str(home.path),
                "other_homes": [str(path) for path in other_homes],
                "state": found.state,
                "message": found.text,
                "hosts": hosts,
                "queued": queued,
                "upload": found.upload,
                "dsh_version": (capabilities.version or None) if capabilities else None,
                "limitations": _list_limitations(capabilities) if capabilities else [],
            }
        )
        return 0
    say(_("Home: {path}").format(path=home.path))
    say(found.text)
    for host in hosts:
        say(f"  {host['url']}  {host['route']}")
    if queued:
        text = ngettext("{n} edit is queued: see `keine queue`.", "{n} edits are queued: see `keine queue`.", queued)
        say(text.format(n=queued))
    for path in other_homes:
        say(_other_home_text(path))
    return 0


def _list_limitations(capabilities: HostCapabilities) -> list[Json]:
    return [
        {"feature": feature, "message": describe_limitation(capabilities, feature)}
        for feature in list_limited_features(capabilities)
    ]


def _other_home_text(path: Path) -> str:
    other = _("There is another home, that of {owner}: {path}").format(owner=owner_of(path), path=path)
    if installed(path):
        advice = _("The bridge is installed there. To work on it, add --home {path}")
    else:
        advice = _("The bridge is not installed there. If you use it, run: keine connect --home {path}")
    quoted = f'"{path}"'
    return f"{other}\n{advice.format(path=quoted)}"


def run_status(context: Context) -> int:
    home = context.homes[0]
    require_home(home)
    return _report(context, home, status.status(home.path, context.urls))


def _ask_for_home(homes: list[Home]) -> Home:
    by_number = {str(number): home for number, home in enumerate(homes, 1)}
    for number, home in by_number.items():
        refs = home.sessions()
        last_used = _("last used: {when}").format(when=age(refs[0].updated)) if refs else _("no sessions")
        say(f"{number}  {owner_of(home.path)}  {home.path}  ({last_used})")
    print(_("Which home is to be connected? [1/2] "), end="")
    answer = sys.stdin.readline().strip()
    if answer not in by_number:
        raise Refusal("not-confirmed", _("Nothing was changed. Answer 1 or 2, or pass --home."))
    return by_number[answer]


def run_connect(context: Context) -> int:
    can_ask = is_interactive() and not context.json
    home = _ask_for_home(context.homes) if len(context.homes) > 1 and can_ask else context.home
    require_home(home)
    if context.args.upload:
        allow_upload(home.path, context.args.upload == "allow")
    return _report(context, home, status.connect(home.path))


def run_disconnect(context: Context) -> int:
    require_home(context.home)
    said = status.disconnect(context.home.path)
    if context.json:
        emit({"state": "not-installed", "message": said})
    else:
        say(said)
    return 0


def run_completion(context: Context) -> int:
    print(shtab.complete(whole_parser(), context.args.shell))
    return 0
