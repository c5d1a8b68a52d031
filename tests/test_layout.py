import ast
import re

import pytest


def imported_parts(source):
    """Yields what each import names directly under pgbidir."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "a relative import"
            for alias in node.names:
                top, *rest = ".".join(filter(None, [getattr(node, "module", ""), alias.name])).split(".")
                if top == "pgbidir" and rest != ["__version__"]:
                    yield rest[0]


def test_packages_import_only_what_stands_below_them_in_the_architecture_page(pytestconfig):
    page = (pytestconfig.rootpath / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.split("## Layout")[1].split("\n## ")[0], re.MULTILINE)
    height = {name: -number for number, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    package = pytestconfig.rootpath / "pgbidir"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for name in imported_parts(path.read_text(encoding="utf-8")):
            assert height[name] <= height[own], (path, name)


@pytest.mark.parametrize(
    "line",
    [
        "import pgbidir.cli",
        "import os, pgbidir.cli.parsing as parsing",
        "from pgbidir import __version__, cli",
        "def f():\n    from pgbidir.cli import main",
    ],
)
def test_every_form_of_import_is_seen(line):
    assert list(imported_parts(line)) == ["cli"]
