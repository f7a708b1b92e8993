"""The ordered list of nodes that the model sees."""

from keine_tui.history.nodes import Node


class Surface:
    """A linked list, so that a replacement costs only what it covers. Order is by position, never by seq."""

    def __init__(self) -> None:
        self.by_seq: dict[int, Node] = {}
        self.first: Node | None = None
        self.last: Node | None = None
        self._before: dict[Node, Node | None] = {}
        self._after: dict[Node, Node | None] = {}
        self._in_order: list[Node] | None = []
        """Kept until the next replacement, since most events only add to it."""

    def __contains__(self, node: Node) -> bool:
        return node in self._after

    def copy(self) -> Surface:
        other = Surface()
        other.by_seq = self.by_seq.copy()
        other.first = self.first
        other.last = self.last
        other._before = self._before.copy()
        other._after = self._after.copy()
        other._in_order = None if self._in_order is None else self._in_order.copy()
        return other

    def nodes(self) -> list[Node]:
        if self._in_order is None:
            self._in_order = self.starting_at(self.first)
        return self._in_order.copy()

    def starting_at(self, node: Node | None) -> list[Node]:
        """The node and all after it."""
        found = []
        while node:
            found.append(node)
            node = self._after[node]
        return found

    def before(self, node: Node) -> Node | None:
        return self._before[node]

    def after(self, node: Node) -> Node | None:
        return self._after[node]

    def append(self, node: Node) -> None:
        last = self.last
        if last:
            self._after[last] = node
        else:
            self.first = node
        self._before[node] = last
        self._after[node] = None
        self.by_seq[node.seq] = node
        self.last = node
        if self._in_order is not None:
            self._in_order.append(node)

    def between(self, start: object, end: object, *, open_start: bool = False) -> list[Node]:
        """The nodes from seq `start` to seq `end`, or none if that is no stretch of the surface.

        With `open_start`, this is only the end of a surface, and a missing start lies before it.
        """
        if not isinstance(start, int) or not isinstance(end, int) or end not in self.by_seq:
            return []
        node = self.by_seq.get(start)
        if node is None and open_start:
            node = self.first
        found = []
        while node:
            found.append(node)
            if node.seq == end:
                return found
            node = self._after[node]
        return []

    def replace(self, covered: list[Node], node: Node) -> None:
        before = self._before[covered[0]]
        after = self._after[covered[-1]]
        for old in covered:
            del self._before[old]
            del self._after[old]
            del self.by_seq[old.seq]

        self._before[node] = before
        self._after[node] = after
        self.by_seq[node.seq] = node
        if before:
            self._after[before] = node
        else:
            self.first = node
        if after:
            self._before[after] = node
        else:
            self.last = node
        self._in_order = None
