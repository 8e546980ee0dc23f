"""npuprof, standing in for msprof. Collection options go on to the real msprof, if there is one."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import actions, collecting
from .engine import exit_status

MODES = ("export", "parse", "query", "analyze")
# torch_npu searches the help for these words to learn what msprof can do.
TYPE_HELP = "types include text, db, all. The default is text(which will also export the database)"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "msprof", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )

    def choice(name: str, words: tuple[str, ...], text: str) -> None:
        parser.add_argument(f"--{name}", type=str.lower, choices=words, default=words[0], help=text)

    choice("export", ("off", "on"), "write the timeline, summaries and database")
    choice("parse", ("off", "on"), "read the capture, and list its models")
    choice("query", ("off", "on"), "list models and iterations")
    choice("analyze", ("off", "on"), "write the analysis of collectives")
    parser.add_argument("--output", type=Path, required=True, help="a PROF folder, or its parent")
    choice("type", ("text", "db", "all"), TYPE_HELP)
    choice("summary-format", ("csv", "json"), "of the summaries")
    parser.add_argument("--reports", type=Path, help="a JSON file that chooses timeline layers")
    parser.add_argument("--rule", default=",".join(actions.RULES), help="for --analyze (both)")
    choice("clear", ("off", "on"), "remove the sqlite folders that the vendor's parse left")
    parser.add_argument("--python-path", help="the vendor's interpreter, which is not needed")
    actions.add_iteration_options(parser)
    return parser


def _asks_to_collect(words: list[str]) -> bool:
    """A program's own arguments follow its name, and may look like ours."""
    for at, word in enumerate(words):
        name, _, value = word.partition("=")
        if word in ("-h", "--help"):
            return False
        if (
            name.removeprefix("--") in MODES
            and (value or "".join(words[at + 1 :][:1])).lower() == "on"
        ):
            return False
        follows_bare_option = at > 0 and words[at - 1].startswith("-") and "=" not in words[at - 1]
        if not word.startswith("-") and not follows_bare_option:
            break
    return bool(words)


def _run(words: list[str]) -> None:
    if _asks_to_collect(words):
        collecting.run_job(words)
    arguments = _parser().parse_args(words or ["--help"])
    folder = arguments.output.expanduser()
    options = [
        f"--summary-format={arguments.summary_format}",
        *actions.iteration_options(arguments),
    ]
    if arguments.export == "on" and arguments.type == "all":
        actions.export_all(folder, options, arguments.reports)
    elif arguments.export == "on" and arguments.type == "db":
        actions.export(folder, ["db"], [], None)
    elif arguments.export == "on":
        actions.export(folder, ["json", "csv", "db"], options, arguments.reports)
    if arguments.export == "on":
        actions.wait_for_torch_npu(folder)
    if arguments.analyze == "on":
        actions.analyze(folder, arguments.rule, arguments.type == "db")
    if "on" in (arguments.parse, arguments.query):
        actions.query(folder)
    if arguments.clear == "on":
        actions.clear(folder)


def main(words: list[str]) -> int:
    return exit_status(lambda: _run(words))
