import argparse
import sys

from . import ROOT, changes

parser = argparse.ArgumentParser("scripts/reference", description="Updates the generated files.")
parser.add_argument("--check", action="store_true", help="only list those that are out of date")
only_checks = parser.parse_args().check

stale = changes()
for path, text in sorted(stale.items()):
    print(path.relative_to(ROOT))
    if only_checks:
        continue
    if text is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
sys.exit(1 if only_checks and stale else 0)
