"""Parse regular expressions in ICU's syntax, into nodes that spell themselves for `regex`."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from sporeform.text import _unicode

UNBOUNDED = 2**31 - 1

_TERMINATORS = r"[\n-\r\x85\u2028\u2029]"
_ANY = r"[\x00-\U0010FFFF]"
_SETS = {"d": r"\d", "s": r"\s", "w": r"\w", "h": r"[\t\p{Zs}]", "v": _TERMINATORS}
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_HEX = re.compile(r"u([\da-fA-F]{4})|U([\da-fA-F]{8})|x\{([\da-fA-F]{1,7})\}|x([\da-fA-F]{1,2})")
_OCTAL = re.compile(r"0([0-3][0-7]{2}|[0-7]{1,2})")
_COUNT = re.compile(r"[*+?]|\{([0-9]+)(,([0-9]*))?\}")
_GROUP = re.compile(r"\?(?:<([A-Za-z][A-Za-z0-9]*)>|(<?[=!]|>)|([dimsuwx]*)-?([dimsuwx]*)([:)]))")
_POSIX = re.compile(r":(\^?)([\w =-]+):\]")
_NAMED = re.compile(r"\{([^}]+)\}|<(\w+)>")
_IGNORED = re.compile(r"(?:\s|#.*)*")
_COMMENT = re.compile(r"\(\?#[^)]*\)")


@dataclass
class Char:
    """One character of a set."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


@dataclass
class Folded:
    """Text that matches in any case. It is held case-folded."""

    text: str

    def __str__(self) -> str:
        return f"(?i:{literal(self.text)})"


@dataclass
class Reference:
    """What an earlier group matched."""

    number: int
    any_case: bool
    least: int

    def __str__(self) -> str:
        return rf"(?{'i' * self.any_case}:\g<{self.number}>)"


@dataclass
class Special:
    """An anchor, or another item that has no parts."""

    spelling: str
    least: int = 0
    most: int = 0

    def __str__(self) -> str:
        return self.spelling


@dataclass
class Group:
    """Alternatives. `kind` follows the opening bracket, and `number` is 0 or a capture's."""

    kind: str
    branches: list[list["Node"]]
    number: int = 0

    def __str__(self) -> str:
        return f"({self.kind}{'|'.join(''.join(map(str, nodes)) for nodes in self.branches)})"


@dataclass
class Repeat:
    """A quantified item. `manner` is "" for greedy, "?" for lazy or "+" for possessive."""

    item: "Node"
    least: int
    most: int
    manner: str

    def __str__(self) -> str:
        most = "" if self.most == UNBOUNDED else self.most
        return f"{self.item}{{{self.least},{most}}}{self.manner}"


Node = Char | Folded | Reference | Special | Group | Repeat

# ICU looks past combining marks and format characters for a word boundary.
PASSED_OVER = r"[\p{Grapheme_Extend}\p{Cf}]"
WORD = rf"[\w--{PASSED_OVER}]"
_AFTER_WORD = rf"{WORD}{PASSED_OVER}*"
_EDGE = rf"(?!{PASSED_OVER})(?(?=\w)(?<!{_AFTER_WORD})|(?<={_AFTER_WORD}))"
BOUNDARY, NO_BOUNDARY = Special(f"(?:{_EDGE})"), Special(f"(?!{_EDGE})")
START, END = Special(r"\A"), Special(r"\Z")

# Items that ICU defines otherwise than `regex`, in terms of those that both agree on. The pairs
# are for the flag d, under which only LF ends a line.
_NOT_IN_CRLF = r"(?!(?<=\r)\n)"
_END_OF_TEXT = (rf"(?=(?:\r\n|\v)?\z){_NOT_IN_CRLF}", r"(?=\n?\z)")
_END_OF_LINE = (rf"(?=\v|\z){_NOT_IN_CRLF}", r"(?=\n|\z)")
_START_OF_LINE = (rf"\A|(?<=\v)(?!\z){_NOT_IN_CRLF}", r"\A|(?<=\n)(?!\z)")


class Pattern(NamedTuple):
    tree: Group
    groups: int
    names: dict[str, int]


def parse(pattern: str) -> Pattern:
    """Raise ValueError if `pattern` is malformed."""
    parser = _Parser(pattern)
    tree = Group("?:", parser.branches(frozenset()))
    if parser.at < len(pattern):
        raise parser.error("a bracket is closed but not opened")
    return Pattern(tree, parser.groups, parser.names)


def lengths(node: Node) -> tuple[int, int]:
    """Return how many characters a match holds at least and at most."""
    match node:
        case Char():
            return 1, 1
        case Folded():
            # One character folds to at most three.
            return -(-len(node.text) // 3), len(node.text)
        case Reference():
            return node.least, UNBOUNDED
        case Special():
            return node.least, node.most
        case Repeat():
            least, most = lengths(node.item)
            return least * node.least, most * node.most
    if node.kind[-1:] in ("=", "!"):
        return 0, 0
    found = [[lengths(item) for item in branch] for branch in node.branches]
    return min(sum(n for n, _ in f) for f in found), max(sum(n for _, n in f) for f in found)


def spelled_out(node: Node) -> int:
    """Count the items, with each one repeated as often as it must be."""
    if isinstance(node, Repeat):
        return max(node.least, 1) * spelled_out(node.item)
    if isinstance(node, Group):
        return 1 + sum(spelled_out(item) for branch in node.branches for item in branch)
    return 1


def literal(text: str) -> str:
    return "".join(f"\\U{ord(char):08X}" for char in text)


def _char(spelling: str, is_set: bool, flags: frozenset[str]) -> Node:
    if is_set:
        return Char(spelling)
    return Folded(spelling.casefold()) if "i" in flags else Char(literal(spelling))


def _set(members: str, negated: bool, flags: frozenset[str]) -> str:
    """Spell a set. To ignore case, ICU adds its members' other cases before it negates it."""
    if "i" in flags:
        holds_any = _unicode.compiled(f"(?V1)[{members}]").search
        for folded, others in _unicode.unfoldings().items():
            alike = others + folded if len(folded) == 1 else others
            members += literal(alike) if holds_any(alike) else ""
    return f"[{'^' * negated}{members}]"


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern, self.at, self.groups = pattern, 0, 0
        self.names: dict[str, int] = {}
        self.shortest: dict[int, int] = {}
        self.quoting = False

    def error(self, message: str) -> ValueError:
        return ValueError(f"{message} at position {self.at}")

    def take(self, text: str) -> bool:
        found = not self.quoting and self.pattern.startswith(text, self.at)
        self.at += len(text) if found else 0
        return found

    def read(self, expression: re.Pattern[str]) -> re.Match[str] | None:
        found = None if self.quoting else expression.match(self.pattern, self.at)
        self.at = found.end() if found else self.at
        return found

    def next(self) -> str:
        if self.at == len(self.pattern):
            raise self.error("the pattern ends too soon")
        self.at += 1
        return self.pattern[self.at - 1]

    def skip(self, flags: frozenset[str]) -> None:
        """Pass whatever matches nothing: the marks around quoted text, and ignored blanks."""
        before = -1
        while before != self.at:
            before = self.at
            if "x" in flags:
                self.read(_IGNORED)
            if self.pattern.startswith(r"\E" if self.quoting else r"\Q", self.at):
                self.at, self.quoting = self.at + 2, not self.quoting

    def branches(self, flags: frozenset[str]) -> list[list[Node]]:
        found: list[list[Node]] = [[]]
        while True:
            self.skip(flags)
            if self.at == len(self.pattern) or self.pattern[self.at] == ")" and not self.quoting:
                return found
            if self.take("|"):
                found.append([])
            elif self.read(_COMMENT):
                continue
            elif self.take("("):
                group, flags = self.group(flags)
                if group:
                    found[-1].append(self.repeated(group, flags))
            else:
                item = self.repeated(self.item(flags), flags)
                if isinstance(item, Folded) and found[-1] and isinstance(found[-1][-1], Folded):
                    found[-1][-1].text += item.text
                else:
                    found[-1].append(item)

    def group(self, flags: frozenset[str]) -> tuple[Node | None, frozenset[str]]:
        """Read a group, or a change of flags; return it and the flags that hold after it."""
        head, inner, number = self.read(_GROUP), flags, 0
        if head is None or head[1]:
            kind, number = "", self.groups + 1
            self.groups = number
            if head and self.names.setdefault(head[1], number) != number:
                raise self.error(f"two groups are named {head[1]}")
        elif head[2]:
            kind = f"?{head[2]}"
        else:
            inner = flags.union(head[3]).difference(head[4])
            if head[5] == ")":
                return None, inner
            kind = "?:"
        branches = self.branches(inner)
        if not self.take(")"):
            raise self.error("a bracket is not closed")
        self.shortest[number], longest = lengths(Group("?:", branches))
        if kind.startswith("?<") and longest >= UNBOUNDED:
            raise self.error("a look-behind must have a bounded length")
        return Group(kind, branches, number), flags

    def repeated(self, item: Node, flags: frozenset[str]) -> Node:
        self.skip(flags)
        if not (count := self.read(_COUNT)):
            return item
        if count[1]:
            least = int(count[1])
            most = int(count[3] or UNBOUNDED) if count[2] else least
        else:
            least, most = int(count[0] == "+"), 1 if count[0] == "?" else UNBOUNDED
        if not least <= most <= UNBOUNDED or least >= 1 << 24:
            raise self.error(f"{count[0]} is no valid count")
        return Repeat(item, least, most, "?" if self.take("?") else "+" if self.take("+") else "")

    def item(self, flags: frozenset[str]) -> Node:
        char, only_lf = self.next(), "d" in flags
        if self.quoting or char not in "\\[.^$*+?{}":
            return _char(char, False, flags)
        if char == "\\":
            return self.escaped_item(flags)
        if char == "[":
            return Char(self.set(flags))
        if char == "." and "s" in flags:
            return Group("?>", [[Char(r"\r"), Char(r"\n")], [Char(_ANY)]])
        if char == ".":
            return Char(r"[^\n]" if only_lf else f"[^{_TERMINATORS}]")
        if char == "^":
            return parse(_START_OF_LINE[only_lf]).tree if "m" in flags else START
        if char == "$":
            return parse((_END_OF_LINE if "m" in flags else _END_OF_TEXT)[only_lf]).tree
        raise self.error(f"{char!r} is out of place")

    def escaped_item(self, flags: frozenset[str]) -> Node:
        char = self.next()
        if char in "bB":
            plain = BOUNDARY if char == "b" else NO_BOUNDARY
            return Special(rf"(?w:\{char})") if "w" in flags else plain
        if char in "AzGX":
            return {"A": START, "z": END, "G": Special(r"\G"), "X": Special(r"\X", 1, UNBOUNDED)}[
                char
            ]
        if char in "ZR":
            return parse(_END_OF_TEXT[0] if char == "Z" else r"(?>\r\n|\v)").tree
        if char == "k":
            if not (name := self.read(_NAMED)) or name[2] not in self.names:
                raise self.error("\\k names no group")
            return self.reference(self.names[name[2]], flags)
        if char in "123456789":
            while int(char) < self.groups and self.pattern[self.at : self.at + 1].isdecimal():
                char += self.next()
            return self.reference(int(char), flags)
        self.at -= 1
        return _char(*self.escape(flags), flags)

    def reference(self, number: int, flags: frozenset[str]) -> Reference:
        return Reference(number, "i" in flags, self.shortest.get(number, 0))

    def escape(self, flags: frozenset[str]) -> tuple[str, bool]:
        """Read what follows a backslash: a set and True, or a character and False."""
        if code := self.read(_HEX):
            return chr(int(code[code.lastindex or 0], 16)), False
        if code := self.read(_OCTAL):
            return chr(int(code[1], 8)), False
        char = self.next()
        if char.lower() in _SETS:
            return _SETS[char] if char.islower() else f"[^{_SETS[char.lower()]}]", True
        if char in "pPN":
            if not (name := self.read(_NAMED)) or not name[1]:
                raise self.error(f"\\{char} needs a name in braces")
            if char != "N":
                return _set(rf"\p{{{name[1]}}}", char == "P", flags), True
            try:
                return unicodedata.lookup(name[1])[0], False
            except KeyError:
                raise self.error(f"no character is named {name[1]}") from None
        if char in "uUx0":
            raise self.error(f"\\{char} needs digits")
        return chr(ord(self.next()) & 31) if char == "c" else _CONTROLS.get(char, char), False

    def member(self, flags: frozenset[str]) -> tuple[str, bool]:
        """Read a set and True, or a character and False."""
        if self.take("["):
            return self.set(flags), True
        return self.escape(flags) if self.take("\\") else (self.next(), False)

    def set(self, flags: frozenset[str]) -> str:
        """Read a set, after its opening bracket."""
        if posix := self.read(_POSIX):
            return _set(rf"\p{{{posix[2]}}}", bool(posix[1]), flags)
        negated = self.take("^")
        done, members, after_set = "", "", False
        while True:
            self.skip(flags)
            ahead = "" if self.quoting else self.pattern[self.at : self.at + 2]
            if (done or members) and self.take("]"):
                return _set(f"[{done}[{members}]]" if done else members, negated, flags)
            if members and ahead in ("&&", "--"):
                self.at += 2
                done, members, after_set = f"[{done}[{members}]]{ahead}", "", False
            elif after_set and ahead in ("&[", "-["):
                self.at += 2
                members = f"[[{members}]{2 * ahead[0]}{self.set(flags)}]"
            else:
                spelling, after_set = self.member(flags)
                members += spelling if after_set else literal(spelling) + self.range_end(flags)

    def range_end(self, flags: frozenset[str]) -> str:
        self.skip(flags)
        if self.pattern[self.at + 1 : self.at + 2] in "[]-" or not self.take("-"):
            return ""
        self.skip(flags)
        spelling, is_set = self.member(flags)
        return literal("-") + spelling if is_set else "-" + literal(spelling)
