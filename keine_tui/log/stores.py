"""Where the hosts of a home keep things, and which images they take. The bridge publishes both."""

from pathlib import Path
from typing import NamedTuple

from keine_tui.files import long_path, own_folder
from keine_tui.log.values import Json, array, number, obj, read_json, string


class ImageLimits(NamedTuple):
    """The defaults are DSH's."""

    image_bytes: int = 20 << 20
    side: int = 8192
    pixels: int = 64_000_000
    images: int = 20
    """In one message."""
    message_bytes: int = 200 << 20


class Stores(NamedTuple):
    """Each list starts with the folder of the host that started last, and has DSH's default too."""

    sessions: list[Path]
    storages: list[Path]
    """They have the cache of titles, and the list of archived sessions."""
    attachments: list[Path]
    has_unseen_attachments: bool | None
    """Whether some host keeps them where keine cannot look. None until a bridge has told."""
    image_limits: ImageLimits


def stores_of(home: Path) -> Stores:
    published = read_json(own_folder(home) / "stores.json")
    return Stores(
        sessions=_folders(home, published.get("sessions"), "sessions"),
        storages=_folders(home, published.get("storages"), "storages"),
        attachments=_folders(home, published.get("attachments"), "attachments/v1"),
        has_unseen_attachments=_has_unseen_attachments(home, array(published.get("attachments"))),
        image_limits=_image_limits(obj(published.get("image_limits"))),
    )


def _folders(home: Path, published: object, default: str) -> list[Path]:
    """One inside the home is published as a relative path, so a copy of the home does not point to the original."""
    names = [*map(string, array(published)), default]
    return list(dict.fromkeys(long_path(home / name) for name in names if name))


def _has_unseen_attachments(home: Path, published: list[object]) -> bool | None:
    if not published:
        return None
    return not all(_is_in_sight(home, string(root)) for root in published)


def _is_in_sight(home: Path, root: str) -> bool:
    """An empty root is a store that is not on this disk. DSH makes the last two folders with its first attachment."""
    return bool(root) and long_path(home / root).parent.parent.is_dir()


def _image_limits(published: Json) -> ImageLimits:
    return ImageLimits(**{name: number(published[name]) for name in ImageLimits._fields if number(published.get(name))})
