import subprocess
import sys


def test_a_build_holds_every_file_of_the_package_and_says_that_it_is_typed(pytestconfig, tmp_path):
    root = pytestconfig.rootpath
    command = [sys.executable, "setup.py", "--quiet", "build_py", f"--build-lib={tmp_path}"]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    ours = {path.relative_to(root) for path in root.glob("pgbidir/**/*.*") if path.suffix != ".pyc"}
    assert [path for path in ours if not (tmp_path / path).exists()] == []
    assert (tmp_path / "pgbidir/py.typed").exists()
