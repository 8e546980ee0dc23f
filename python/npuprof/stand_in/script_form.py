"""npuprof, standing in for msprof.py."""

from __future__ import annotations

import argparse
from pathlib import Path

from . import actions
from .engine import exit_status

FORMATS = {"timeline": ["json", "db"], "summary": ["csv"], "db": ["db"]}


def add_folder_option(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("-dir", "--collection-dir", dest="folder", type=Path, required=True)
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("msprof.py", description=__doc__)
    parser.set_defaults(clear=False)
    commands = parser.add_subparsers(dest="command", required=True)
    kinds = commands.add_parser("export").add_subparsers(dest="kind", required=True)
    for kind in (*FORMATS, "all"):
        export = add_folder_option(kinds.add_parser(kind))
        actions.add_iteration_options(export)
        export.add_argument("--format", type=str.lower, choices=("csv", "json"), default="csv")
        export.add_argument("-reports", "--reports", type=Path)
        export.add_argument("--clear", action="store_true")
    add_folder_option(commands.add_parser("query"))
    parse = add_folder_option(commands.add_parser("import"))
    parse.add_argument("--cluster", action="store_true", help="all ranks are read in any case")
    analyze = add_folder_option(commands.add_parser("analyze"))
    analyze.add_argument("-r", "--rule", required=True)
    analyze.add_argument("--type", type=str.lower, choices=("text", "db"), default="text")
    analyze.add_argument("--clear", action="store_true")
    return parser


def _run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder.expanduser()
    if arguments.command == "export":
        options = [f"--summary-format={arguments.format}", *actions.iteration_options(arguments)]
        if arguments.kind == "all":
            actions.export_all(folder, options, arguments.reports)
        else:
            actions.export(folder, FORMATS[arguments.kind], options, arguments.reports)
        actions.wait_for_torch_npu(folder)
    elif arguments.command == "analyze":
        actions.analyze(folder, arguments.rule, arguments.type == "db")
    else:
        actions.query(folder)
    if arguments.clear:
        actions.clear(folder)


def main(words: list[str]) -> int:
    return exit_status(lambda: _run(_parser().parse_args(words)))
