"""What every command works with: its arguments, the config, and the home that they choose."""

import gc
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from keine_tui.cli import progress
from keine_tui.cli.output import warn
from keine_tui.config import Config
from keine_tui.editor.projections import PluginChanges
from keine_tui.editor.session import Session
from keine_tui.hosts.finder import host_urls
from keine_tui.locale import _
from keine_tui.log.home import Home
from keine_tui.log.lookup import find_session
lazy from keine_tui.editor.delivery import learn_projections
lazy from keine_tui.log.homes import likely_homes

_WORTH_COLLECTING = 200_000


def one_at_a_time[T](sessions: Sequence[T]) -> Iterator[T]:
    """For work on each of many sessions. Collections are off in a command, and only they can free a history."""
    for session in progress.with_progress(sessions):
        new_objects, _older, _oldest = gc.get_count()
        if new_objects > _WORTH_COLLECTING:
            gc.collect()
        yield session


def read_with_progress(session: Session) -> None:
    session.refresh(lambda _events, part: progress.show(part))
    progress.erase()


class Context:
    def __init__(self, args: Namespace, config: Config) -> None:
        self.args = args
        self.config = config
        self.json: bool = args.json

    @cached_property
    def homes(self) -> list[Home]:
        """More than one if the user has named none, and nothing tells which they mean."""
        named = self.args.home or os.environ.get("DSH_HOME", "").strip() or self.config.home
        if named:
            return [Home(Path(os.path.expanduser(named)).absolute())]
        return likely_homes()

    @cached_property
    def home(self) -> Home:
        first, *others = self.homes
        for other in others:
            message = _("There are two DSH homes. This is about {home}; for the other, add --home {other}")
            warn(message.format(home=first.path, other=f'"{other.path}"'))
        return first

    @property
    def urls(self) -> tuple[str, ...]:
        """With --home, only --url says which host is that home's."""
        if "url" not in self.args:
            return ()
        if self.args.home:
            return host_urls(self.args.url, guess=False)
        return host_urls(self.args.url or self.config.url, guess=True)

    def session(self) -> Session:
        """The session that the arguments name, read to its end."""
        session = Session(self.home, find_session(self.home, self.args.session), self.urls)
        read_with_progress(session)
        if session.projections.state is PluginChanges.UNKNOWN:
            learn_projections(session, session.probe_hosts())
        return session
