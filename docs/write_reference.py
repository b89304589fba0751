"""Write the API reference, from the docstrings of all public names, to ``docs/api``.

python docs/write_reference.py
"""

import enum
import importlib
import inspect
import re
import textwrap
from pathlib import Path

MODULES = [
    "dataset",
    "dataset.config",
    "transforms",
    "vision",
    "text",
    "audio",
    "mindrecord",
    "transforms.c_transforms",
    "transforms.py_transforms",
    "vision.c_transforms",
    "vision.py_transforms",
    "vision.py_transforms_util",
]
SECTION = re.compile(r"^(\w+):\n((?:(?: {4}.*)?\n)+)", re.MULTILINE)


def section(match):
    title, body = match[1], textwrap.dedent(match[2]).strip("\n")
    if title == "Examples":
        return f"```pycon\n{body}\n```\n\n"
    items = re.sub(r"^([*\w]+): ", r"- `\1`: ", re.sub(r"\n +", " ", body), flags=re.MULTILINE)
    return f"{title}:\n\n{items}\n\n"


def prose(value):
    return SECTION.sub(section, f"{inspect.getdoc(value) or ''}\n").strip()


def usage(name, value):
    """Show an enum's members or a callable's parameters. Annotations hold rules, so they go."""
    if isinstance(value, enum.EnumMeta):
        return "\n".join(f"{name}.{key} = {m.value!r}" for key, m in value.__members__.items())
    if not callable(value) or inspect.isclass(value) and issubclass(value, Exception):
        return name
    parameters = inspect.signature(value).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    call = re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", f"{name}{inspect.Signature(bare)}")
    return textwrap.fill(call, 100, subsequent_indent="    ")


def methods(cls, public):
    """Name a class's documented methods, except those that a public base class shows."""
    shown = {name for base in cls.__mro__[1:] if base in public for name in dir(base)}
    for name in dir(cls):
        value = getattr(cls, name, None)
        is_ours = getattr(getattr(value, "fget", value), "__module__", None) or ""
        is_method = inspect.isroutine(value) or isinstance(value, property)
        if is_method and is_ours.startswith("sporeform") and name[0] != "_" and name not in shown:
            yield name


def entries(module):
    own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
    names = getattr(module, "__all__", None) or [name for name in own if name[0] != "_"]
    values = {name: getattr(module, name) for name in sorted(names)}
    for name, value in values.items():
        if not inspect.ismodule(value):
            yield "##", name, value
        if inspect.isclass(value):
            for method in methods(value, list(values.values())):
                yield "###", f"{name}.{method}", getattr(value, method)


def write(folder):
    folder.mkdir(exist_ok=True)
    index = ["# API reference", ""]
    for path in MODULES:
        module = importlib.import_module(f"sporeform.{path}")
        parts = [f"# sporeform.{path}", prose(module)]
        for level, name, value in entries(module):
            parts += [f"{level} {name}", f"```python\n{usage(name, value)}\n```", prose(value)]
        (folder / f"{path}.md").write_text("\n\n".join(parts) + "\n", "utf-8")
        index.append(f"- [sporeform.{path}]({path}.md): {module.__doc__.splitlines()[0]}")
    (folder / "README.md").write_text("\n".join(index) + "\n", "utf-8")


if __name__ == "__main__":
    write(Path(__file__).parent / "api")
