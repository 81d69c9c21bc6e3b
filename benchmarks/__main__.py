"""Run benchmarks, and rewrite their tables in docs/benchmarks/.

An area is a module or package here with a page of the same name. Its `run(reference)` yields
`Result` rows; `reference` is the folder of public data sets, or None.
"""

import importlib
import os
import re
from pathlib import Path

import click

from benchmarks.harness import Result

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"
AREAS = sorted(page.stem for page in PAGES.glob("*.md") if page.stem != "README")
HEADER = "| What | recog | Peer | Ratio | Target |\n|---|---|---|---|---|"
TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)


def table_row(result: Result) -> str:
    target = (
        f"**missed:** {result.target}"
        if result.met is not None and not result.met
        else result.target
    )
    cells = (result.what, result.ours, result.peer, result.ratio, target)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


@click.command(help=__doc__)
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--reference", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Put the results in the docs.")
def main(areas: tuple[str, ...], reference: Path | None, write: bool) -> None:
    # Set before NumPy loads: every tool is measured on one thread.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for area in areas or AREAS:
        click.echo(f"\n{area}\n{HEADER}")
        lines = [HEADER]
        for result in importlib.import_module(f"benchmarks.{area}").run(reference):
            lines.append(table_row(result))
            click.echo(lines[-1])
        if write:
            page = PAGES / f"{area}.md"
            before, after = TABLE.split(page.read_text(encoding="utf-8"))
            page.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")


if __name__ == "__main__":
    main()
