"""Build the site from the README and these pages: ``make docs``.

The source folder is the repository's root, so relative links mean the same in both.
"""

import enum
import importlib
import inspect
import re
import shutil
import sys
from pathlib import Path

from sphinx.util import logging

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

import draw_gallery  # noqa: E402

project = html_title = "sporeform"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 3
# A `name` in a docstring is code, and a link if the reference has it.
default_role = "py:obj"
# Annotations hold argument rules, which the docstrings put in words.
autodoc_typehints = "none"
add_module_names = False
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_copy_source = html_show_copyright = False

#: The modules of the API reference are those in its page's table.
MODULES = re.findall(r"^\| `(sporeform[\w.]*)`", (DOCS / "api.md").read_text("utf-8"), re.M)


def public(path):
    """Return a module's public classes and functions by name."""
    module = importlib.import_module(path)
    own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
    names = getattr(module, "__all__", None) or [name for name in own if name[0] != "_"]
    return {n: getattr(module, n) for n in names if callable(getattr(module, n))}


def homes():
    """Map each public class to the first module that has it. The others only link to it there."""
    return {v: path for path in MODULES[::-1] for v in public(path).values() if inspect.isclass(v)}


def member_options(cls, home):
    """Show inherited methods too, except those of a public or a foreign class."""
    ends = [b for b in cls.__mro__[1:] if b in home or not b.__module__.startswith("sporeform")]
    hidden = {base.__name__ for end in ends for base in end.__mro__}
    return f"\n   :members:\n   :inherited-members: {', '.join(hidden)}"


def write_reference(app):
    folder, home = DOCS / "api", homes()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for path in MODULES:
        parts, links = [f"{path}\n{'=' * len(path)}", f".. automodule:: {path}"], []
        for name, value in sorted(public(path).items()):
            if value not in home:
                parts.append(f".. autofunction:: {name}")
            elif home[value] == path:
                parts.append(f".. autoclass:: {name}{member_options(value, home)}")
            else:
                links.append(f"`~{home[value]}.{name}`")
        parts += [f"This module also has {', '.join(links)}."] if links else []
        (folder / f"{path}.rst").write_text("\n\n".join(parts) + "\n", "utf-8")


def only_methods(app, kind, name, value, skip, options):
    return skip or not (inspect.isroutine(value) or isinstance(value, property))


def list_members(app, kind, name, value, options, lines):
    if isinstance(value, enum.EnumMeta):
        lines += ["", f":Members: {', '.join(f'``{key}``' for key in value.__members__)}", ""]


def tidy_signature(app, kind, name, value, options, signature, returns):
    """Spell NumPy's types as users do, and give an enum no arguments."""
    if isinstance(value, enum.EnumMeta):
        return "", None
    return signature and re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", signature), returns


def toctree(pages, *options):
    return "\n".join(["\n```{toctree}", *options, "", *pages, "```\n"])


def extend_page(app, name, source):
    """Add what only the site has. Its menu is the README's table of pages."""
    if name == root_doc:
        manual = source[0].partition("\n## Manual\n")[2]
        for topic, links in re.findall(r"^\| (.+?) \| (.*\]\(.*) \|$", manual, re.M):
            pages = re.findall(r"\]\((.+?)\.md\)", links)
            source[0] += toctree(pages, ":hidden:", f":caption: {topic}")
    elif name == "docs/api":
        source[0] = re.sub(r"(?m)^\| `(sporeform[\w.]*)`", r"| [`\1`](api/\1.rst)", source[0])
        source[0] += toctree([f"api/{path}" for path in MODULES], ":hidden:")
    elif name == "docs/gallery":
        source[0] += draw_gallery.sections(DOCS / "gallery")


def check_reference(app, env):
    home = homes()
    for path in MODULES:
        for name, value in public(path).items():
            if f"{home.get(value, path)}.{name}" not in env.domains["py"].objects:
                logging.getLogger(__name__).warning(f"the reference lacks {path}.{name}")


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("builder-inited", write_reference)
    app.connect("autodoc-skip-member", only_methods)
    app.connect("autodoc-process-docstring", list_members)
    app.connect("autodoc-process-signature", tidy_signature)
    app.connect("source-read", extend_page)
    app.connect("env-check-consistency", check_reference)
    app.connect("build-finished", add_index)
