import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


def test_the_manuals_snippets_run_as_one_program(python):
    snippets = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    assert snippets
    assert python("".join(snippets) + "print('done')") == "done\n"
