import ast
import re


def test_packages_import_only_what_stands_below_them_in_the_architecture_page(pytestconfig):
    page = (pytestconfig.rootpath / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.split("## Layout")[1].split("\n## ")[0], re.MULTILINE)
    height = {name: -number for number, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    package = pytestconfig.rootpath / "pgbidir"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pgbidir."):
                assert height[node.module.split(".")[1]] <= height[own], (path, node.module)
