"""Ops that take regular expressions, in ICU's syntax."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

from sporeform.core.operation import Block, TensorOperation, operation
from sporeform.core.streams import Streams
from sporeform.text import _icu, _programs
from sporeform.text._base import TEXT, StringOperation, Tokenizer, required
from sporeform.text._matcher import Matcher, PatternSplitter, between
from sporeform.text._strings import Strings, from_list

_REPLACEMENT_PART = re.compile(
    r"\\u([\da-fA-F]{4})|\\U([\da-fA-F]{8})|\\(.?)|\$(?:\{(\w+)\}|([0-9]+))?|([^\\$]+)", re.DOTALL
)
#: The `regex` package gets this much of the process's CPU time per string, plus per character.
_SECONDS, _SECONDS_PER_CHAR = 60, 1e-4
#: It also spells out the repetitions that a count demands, at some hundred bytes for each.
_MOST_ITEMS = 100_000


def _seconds(text: str) -> float:
    return _SECONDS + _SECONDS_PER_CHAR * len(text)


class _Compiled(NamedTuple):
    parsed: _icu.Pattern
    #: The `regex` package's form, which runs if there is no `native` one.
    general: Any
    native: Matcher | None

    @property
    def can_be_empty(self) -> bool:
        return not _icu.lengths(self.parsed.tree)[0]

    def every(self, text: str, at: int = 0) -> Iterator[Any]:
        return self.general.finditer(text, at, timeout=_seconds(text))

    def whole(self, text: str) -> Any:
        return self.general.fullmatch(text, timeout=_seconds(text))

    def matches(self, text: str) -> Iterator[Any]:
        """Yield the matches. Unlike Python, ICU tries no longer one where it found an empty one."""
        at = 0
        while at <= len(text):
            matches, at = self.every(text, at), len(text) + 1
            for found in matches:
                yield found
                if not found[0]:
                    at = found.end() + 1
                    break


def _compile(op: TensorOperation, argument: str, whole: bool = False) -> _Compiled:
    import regex

    pattern = getattr(op, argument)
    try:
        parsed = _icu.parse(pattern)
        if _icu.spelled_out(parsed.tree) > _MOST_ITEMS:
            raise ValueError(f"its counts spell out over {_MOST_ITEMS} items")
        general = regex.compile(str(parsed.tree), regex.V1)
        return _Compiled(parsed, general, _programs.matcher(parsed, whole))
    except (ValueError, RecursionError, regex.error) as error:
        reason = getattr(error, "msg", error)
        raise op._error(f"{argument} {pattern!r} is not a valid pattern: {reason}") from None


def _template(replacement: str, pattern: _icu.Pattern) -> tuple[list[str], list[int]]:
    """Return a replacement's literal parts, and the groups that go between them."""
    literals, groups = [""], []
    for part in _REPLACEMENT_PART.finditer(replacement):
        short, long, quoted, name, digits, plain = part.groups()
        if part[0][0] != "$":
            literals[-1] += chr(int(short or long, 16)) if short or long else quoted or plain or ""
            continue
        used = 0
        while used < len(digits or "") and int(digits[: used + 1]) <= pattern.groups:
            used += 1
        if not used and name not in pattern.names:
            raise ValueError(f"{part[0]} names no group; write \\$ for a dollar sign")
        groups.append(int(digits[:used]) if used else pattern.names[name])
        literals.append(digits[used:] if used else "")
    # Two escapes may spell one character, as in UTF-16.
    return [text.encode("utf-16", "surrogatepass").decode("utf-16") for text in literals], groups


@operation
class RegexReplace(StringOperation):
    r"""Replace the matches of a pattern in each string.

    Args:
        pattern: A regular expression in ICU's syntax.
        replace: The replacement, in which ``$1`` and ``${name}`` stand for groups, and a backslash
            quotes the next character.
        replace_all: Whether to replace every match, or only the first.

    Examples:
        >>> text.RegexReplace(r"(\d+)%", "$1 percent")(["5%", "none"]).tolist()
        ['5 percent', 'none']
    """

    pattern: Annotated[str, TEXT]
    replace: Annotated[str, TEXT]
    replace_all: bool = True

    _elementwise = True

    def _apply(self, texts: Strings) -> Strings:
        try:
            return self._replace(texts)
        except (OverflowError, TimeoutError) as error:
            raise _gave_up(self, error) from None

    @functools.cached_property
    def _compiled(self) -> _Compiled:
        return _compile(self, "pattern")

    @functools.cached_property
    def _apply_to_str(self) -> Callable[[str], Any] | None:  # type: ignore[override]
        native = self._compiled.native
        return native.if_plainly_absent if native else None

    @functools.cached_property
    def _replace(self) -> Callable[[Strings], Strings]:
        compiled = self._compiled
        try:
            literals, groups = _template(self.replace, compiled.parsed)
        except ValueError as error:
            return functools.partial(self._refuse_matches, compiled, str(error))
        if native := compiled.native:
            parts, numbers = from_list(literals), bytes(groups)
            return functools.partial(native.replace, parts, numbers, self.replace_all)
        escaped = [literal.replace("\\", r"\\") for literal in literals]
        template = escaped[0] + "".join(map(r"\g<{}>{}".format, groups, escaped[1:]))
        if compiled.can_be_empty and self.replace_all:
            rewrite = functools.partial(_replace_each, compiled, template)
        else:
            rewrite = functools.partial(_substitute, compiled, template, 1 - self.replace_all)
        return lambda texts: from_list(list(map(rewrite, texts.tolist())), texts)

    def _refuse_matches(self, compiled: _Compiled, reason: str, texts: Strings) -> Strings:
        """As in ICU, a malformed replacement is an error only once it is needed."""
        if any(next(compiled.every(text), None) for text in texts.tolist()):
            raise self._error(f"in replace {self.replace!r}, {reason}")
        return texts


def _gave_up(op: TensorOperation, error: Exception) -> Exception:
    slow = isinstance(error, TimeoutError)
    return op._error("the pattern backtracks too much, and ran out of time" if slow else str(error))


def _substitute(compiled: _Compiled, template: str, count: int, text: str) -> str:
    return compiled.general.sub(template, text, count, timeout=_seconds(text))


def _replace_each(compiled: _Compiled, template: str, text: str) -> str:
    parts, done = [], 0
    for found in compiled.matches(text):
        parts += [text[done : found.start()], found.expand(template)]
        done = found.end()
    return "".join(parts) + text[done:]


@operation
class RegexTokenizer(Tokenizer):
    r"""Cut at the matches of a pattern, and drop the empty pieces.

    Args:
        delim_pattern: A regular expression in ICU's syntax.
        keep_delim_pattern: A delimiter is a token too if this matches all of it.
        with_offsets: Whether to return where each token starts and ends too, in UTF-8 bytes.

    Examples:
        >>> text.RegexTokenizer(r"\s+|\p{P}", r"\p{P}")("Yes, we can").tolist()
        ['Yes', ',', 'we', 'can']
    """

    delim_pattern: Annotated[str, required(TEXT)]
    keep_delim_pattern: Annotated[str, required(TEXT)] = ""
    with_offsets: bool = False

    def _prepare(self) -> None:
        self._split = self._cut

    @functools.cached_property
    def _parts(self) -> tuple[_Compiled, _Compiled | None, PatternSplitter | None]:
        delimiter = _compile(self, "delim_pattern")
        keep = _compile(self, "keep_delim_pattern", True) if self.keep_delim_pattern else None
        if delimiter.native is None or keep and keep.native is None:
            return delimiter, keep, None
        return delimiter, keep, PatternSplitter(delimiter.native, keep.native if keep else None)

    def _cut(self, texts: Strings) -> Strings:
        delimiter, keep, native = self._parts
        try:
            if native:
                return native.split(texts)
            [text] = texts.tolist()
            matches = delimiter.matches if delimiter.can_be_empty else delimiter.every
            return between(texts, matches(text), keep.whole if keep else None)
        except (OverflowError, TimeoutError) as error:
            raise _gave_up(self, error) from None

    def _run_block(self, block: Block, rngs: Streams) -> Block | None:
        return super()._run_block(block, rngs) if self._parts[2] else None
