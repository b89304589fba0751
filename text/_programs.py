"""Compile parsed patterns for `_matcher`, which runs the usual kinds without the GIL."""

import re

import numpy as np

from sporeform.text import _icu, _unicode
from sporeform.text import _matcher as vm
from sporeform.text._icu import Char, Folded, Group, Node, Reference, Repeat

Step = tuple[int, int, int, int]

_MOST_SETS = 30
_MOST_STEPS = 2000
#: Stands for all sets together, and for the end of the text.
_ANYTHING = -1
_LITERAL = re.compile(r"\\U([0-9A-F]{8})")


class _Unsupported(Exception):
    pass


def matcher(pattern: _icu.Pattern, whole: bool = False) -> vm.Matcher | None:
    """Return None for the rare patterns that need `regex`, such as those that hold \\X."""
    compiler = _Compiler()
    try:
        steps = compiler.steps(pattern.tree)
    except _Unsupported:
        return None
    if pattern.groups > vm.MOST_GROUPS:
        return None
    steps += [_step(vm.END)] * whole + [_step(vm.ACCEPT)]
    program = np.column_stack([steps, np.maximum(_firsts(steps), 0)]).astype(np.int32).tobytes()
    table = _unicode.flags_table({f"(?V1){chars}": bit for chars, bit in compiler.bits.items()})
    prefix = _prefix(steps, {bit: chars for chars, bit in compiler.bits.items()})
    return vm.Matcher(program, table, pattern.groups, prefix, _leading(steps))


def _firsts(steps: list[Step]) -> list[int]:
    """Return for each step the sets that may hold the next character, if it is to match."""
    found, before = [0] * len(steps), None
    # A loop leads to an earlier step, whose sets the next round knows.
    while found != before:
        before = found.copy()
        for at, (kind, a, b, _) in reversed(list(enumerate(steps))):
            if kind in (vm.ONE, vm.RUN, vm.HOLD):
                found[at] = a if kind == vm.ONE or b else a | found[at + 1]
            elif kind in (vm.FORK, vm.JUMP, vm.AHEAD):
                found[at] = found[at + a] | (found[at + b] if kind == vm.FORK else 0)
            else:
                found[at] = _ANYTHING if kind in (vm.AGAIN, vm.BACK, vm.ACCEPT) else found[at + 1]
    return found


def _prefix(steps: list[Step], sets: dict[int, str]) -> str:
    found = ""
    for kind, a, _, _ in steps:
        if kind == vm.ONE and (code := _LITERAL.fullmatch(sets[a])):
            found += chr(int(code[1], 16))
        elif kind not in (vm.SAVE, vm.BOUNDARY):
            break
    return found


def _leading(steps: list[Step]) -> int:
    kind, chars, _, last = next(step for step in steps if step[0] != vm.SAVE)
    if kind == vm.BOUNDARY:
        return chars if last else 0
    endless = kind in (vm.RUN, vm.HOLD) and last == _icu.UNBOUNDED
    return chars if endless and all(step[0] != vm.AGAIN for step in steps) else 0


def _step(kind: int, a: int = 0, b: int = 0, c: int = 0) -> Step:
    return kind, a, b, c


def _only_char(node: Node) -> str | None:
    """Return the set that `node` comes to, if it always matches one character and saves none."""
    if isinstance(node, Group) and node.kind == "?:":
        sets = [_only_char(branch[0]) if len(branch) == 1 else None for branch in node.branches]
        return f"[{''.join(map(str, sets))}]" if all(sets) else None
    if isinstance(node, Folded) and len(node.text) == 1:
        return _starts(node.text)[1]
    return node.spelling if isinstance(node, Char) else None


def _starts(folded: str) -> dict[int, str]:
    """Map each length to the set of the characters that fold to that much of `folded`."""
    found = {
        n: _unicode.unfoldings().get(folded[:n], "") for n in range(1, min(len(folded), 3) + 1)
    }
    found[1] += folded[0]
    return {length: f"[{_icu.literal(chars)}]" for length, chars in found.items() if chars}


class _Compiler:
    def __init__(self) -> None:
        self.bits: dict[str, int] = {}

    def bit(self, chars: str) -> int:
        bit = self.bits.setdefault(chars, 1 << len(self.bits))
        if len(self.bits) > _MOST_SETS:
            raise _Unsupported
        return bit

    def steps(self, node: Node) -> list[Step]:
        if chars := _only_char(node):
            return [_step(vm.ONE, self.bit(chars))]
        if isinstance(node, Group | Repeat):
            found = self.group(node) if isinstance(node, Group) else self.repeat(node)
            if len(found) > _MOST_STEPS:
                raise _Unsupported
            return found
        if isinstance(node, Folded):
            return self.folded(node.text)
        if isinstance(node, Reference) and not node.any_case:
            return [_step(vm.AGAIN, 2 * node.number)]
        if node in (_icu.START, _icu.END):
            return [_step(vm.START if node == _icu.START else vm.END)]
        if node in (_icu.BOUNDARY, _icu.NO_BOUNDARY):
            sets = self.bit(_icu.WORD), self.bit(_icu.PASSED_OVER)
            return [_step(vm.BOUNDARY, *sets, node == _icu.BOUNDARY)]
        raise _Unsupported

    def folded(self, text: str) -> list[Step]:
        """Match `text` from characters that each fold to one, two or three of its own."""
        found: list[Step] = []
        steps_for_last = [0]
        for at in reversed(range(len(text))):
            for length, chars in _starts(text[at : at + 3]).items():
                step = _step(vm.ONE, self.bit(chars))
                if length > 1:
                    onward = _step(vm.JUMP, len(found) - steps_for_last[-length] + 1)
                    found[:0] = [_step(vm.FORK, 3, 1), step, onward]
                else:
                    found.insert(0, step)
            steps_for_last.append(len(found))
        return found

    def group(self, group: Group) -> list[Step]:
        if group.kind in ("?<=", "?<!") and (chars := _only_char(Group("?:", group.branches))):
            return [_step(vm.BEHIND, self.bit(chars), group.kind == "?<=")]
        *others, body = [self.branch(nodes, "<" in group.kind) for nodes in group.branches]
        for branch in reversed(others):
            body = [
                _step(vm.FORK, 1, len(branch) + 2),
                *branch,
                _step(vm.JUMP, len(body) + 1),
                *body,
            ]
        if group.number:
            return [_step(vm.SAVE, 2 * group.number), *body, _step(vm.SAVE, 2 * group.number + 1)]
        if group.kind == "?:":
            return body
        return _enclosed(vm.ATOMIC if group.kind == "?>" else vm.AHEAD, body, "=" in group.kind)

    def branch(self, nodes: list[Node], behind: bool) -> list[Step]:
        found = [step for node in nodes for step in self.steps(node)]
        if not behind:
            return found
        least, most = _icu.lengths(Group("?:", [nodes]))
        if least != most:
            raise _Unsupported
        return [_step(vm.BACK, least), *found]

    def repeat(self, repeat: Repeat) -> list[Step]:
        least, most, lazy = repeat.least, repeat.most, repeat.manner == "?"
        if not lazy and (chars := _only_char(repeat.item)):
            return [_step(vm.HOLD if repeat.manner else vm.RUN, self.bit(chars), least, most)]
        body, endless = self.steps(repeat.item), most == _icu.UNBOUNDED
        # An item that can match nothing would loop for ever.
        if endless and not _icu.lengths(repeat.item)[0]:
            raise _Unsupported
        if (len(body) + 1) * (least if endless else most) > _MOST_STEPS:
            raise _Unsupported
        rest = [_step(vm.JUMP, -len(body) - 1)] if endless else []
        for _ in range(1 if endless else most - least):
            past = len(body) + len(rest) + 1
            rest = [_step(vm.FORK, *((past, 1) if lazy else (1, past))), *body, *rest]
        found = body * least + rest
        return _enclosed(vm.ATOMIC, found) if repeat.manner == "+" else found


def _enclosed(kind: int, body: list[Step], wanted: bool = True) -> list[Step]:
    """Make `body` a search of its own. That forgets its choices, so cannot undo a capture."""
    if any(step[0] == vm.SAVE for step in body):
        raise _Unsupported
    return [_step(kind, len(body) + 2, wanted), *body, _step(vm.ACCEPT)]
