"""The two themes, and the inks that are made of any theme's colours."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from keine_tui.ui.draw.lines import Line


class _Ink(NamedTuple):
    colour: str = ""
    """The name of one of the theme's."""
    strength: float = 1.0
    style: str = ""
    is_behind: bool = False


_INKS = {
    "muted": _Ink("foreground", 0.6),
    "rule": _Ink("foreground", 0.25),
    "faded": _Ink("foreground", 0.5),
    "queued": _Ink("foreground", 0.5, style="strike"),
    "bold": _Ink(style="bold"),
    "italic": _Ink(style="italic"),
    "struck": _Ink(style="strike"),
    "brand": _Ink("accent", style="bold"),
    "key": _Ink("accent", style="bold"),
    "you": _Ink("primary", style="bold"),
    "prompt": _Ink("primary"),
    "assistant": _Ink("secondary", style="bold"),
    "tool": _Ink("accent"),
    "heading": _Ink("secondary", style="bold"),
    "link": _Ink("primary", style="underline"),
    "code": _Ink("accent"),
    "chip": _Ink("secondary"),
    "tag": _Ink("warning"),
    "good": _Ink("success"),
    "warning": _Ink("warning"),
    "bad": _Ink("error"),
    "keyword": _Ink("secondary"),
    "string": _Ink("success"),
    "number": _Ink("warning"),
    "name": _Ink("primary"),
    "hit": _Ink("warning", style="bold reverse"),
    "current_hit": _Ink("accent", style="bold reverse underline"),
    "matched": _Ink("warning", style="underline"),
    "share_outputs": _Ink("accent"),
    "share_prompts": _Ink("primary"),
    "share_replies": _Ink("secondary"),
    "share_reasoning": _Ink("secondary", 0.5),
    "share_images": _Ink("error"),
    "share_summaries": _Ink("warning"),
    "share_context": _Ink("success"),
    "share_system": _Ink("foreground", 0.7),
    "share_tools": _Ink("accent", 0.45),
    "share_other": _Ink("foreground", 0.25),
    "cursor": _Ink("surface", is_behind=True),
    "marked": _Ink("primary", 0.15, is_behind=True),
}
"""The names that ui/draw gives to pieces of text. As classes in the stylesheet they would delay the first screen."""

THEMES = (
    Theme(
        "dark",
        primary="#82b4ff",
        secondary="#c3a6f7",
        accent="#5fd0c5",
        success="#8fd18a",
        warning="#e8c170",
        error="#f47c85",
        foreground="#dde1ea",
        background="#15171e",
        surface="#232734",
    ),
    Theme(
        "light",
        primary="#1d5bbf",
        secondary="#7440b8",
        accent="#0b7570",
        success="#2a7532",
        warning="#8f5f00",
        error="#bd2638",
        foreground="#14171d",
        background="#fbfaf7",
        surface="#e9eaef",
        dark=False,
    ),
)


class Inks:
    """Turns lines into strips, for one theme."""

    def __init__(self, app: App[int]) -> None:
        self._colours = app.theme_variables
        self._paper = Color.parse(app.theme_variables["background"])
        text = Color.parse(app.theme_variables["foreground"])
        self._styles = {"": Style(color=text.rich_color, bgcolor=self._paper.rich_color)}

    def style(self, inks: str) -> Style:
        if "#" in inks:  # a pixel
            return Style.parse(inks)
        if inks not in self._styles:
            self._styles[inks] = sum(map(self._ink, inks.split()), self._styles[""])
        return self._styles[inks]

    def _ink(self, name: str) -> Style:
        ink = _INKS[name]
        style = Style.parse(ink.style)
        if not ink.colour:
            return style
        colour = (self._paper + Color.parse(self._colours[ink.colour]).with_alpha(ink.strength)).rich_color
        return style + (Style(bgcolor=colour) if ink.is_behind else Style(color=colour))

    def strip(self, line: Line, width: int, under: str = "") -> Strip:
        segments = [Segment(text, self.style(f"{under} {ink}" if under else ink)) for text, ink in line if text]
        return Strip(segments).adjust_cell_length(width, self.style(under)).simplify()
