#!/usr/bin/env python3
"""Print the manual page, from the help of the program named: tools/manual.py build/bin/npuprof."""

import re
import subprocess
import sys

OPENING = r""".TH NPUPROF 1
.SH NAME
npuprof \- record, export, explain and view profiles of Huawei Ascend NPUs
.SH SYNOPSIS
.B npuprof
.I COMMAND
.RI [ OPTION ...]
.I PATH
.SH DESCRIPTION
npuprof turns a raw capture (PROF_*) into the tables, timeline and database that msprof writes,
and a folder of torch_npu or MindSpore into the files of their analysers.
It needs no vendor software, and never changes raw data.
Paths go to standard output, and messages to standard error."""

CLOSING = r""".SH EXIT STATUS
.TP
0
Done.
.TP
1
Failed.
.TP
2
Wrong usage.
.TP
3
Done, but damaged input cost data.
.TP
4
A gate could not decide.
.SH ENVIRONMENT
.TP
TMPDIR
Where an archive is unpacked while a command runs.
.TP
NPUPROF_PYTHON
The interpreter with Dask, for \-\-scheduler.
.SH SEE ALSO
share/doc/npuprof/README.md, under the prefix that npuprof is installed in."""


def help_of(*command: str) -> str:
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


def escaped(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def command_section(name: str, text: str) -> list[str]:
    lines = [f".SH {name.upper()}"]
    is_list = False
    # The page gives the usual exit statuses once, at its end.
    for line in re.sub(r"(`npuprof COMMAND.*\n)?Exit status: 0 done.*\n.*", "", text).splitlines():
        if not line:
            is_list = False
            lines.append(".PP")
        elif line.startswith("Usage:"):
            lines += [".PP", escaped("npuprof " + line[line.rindex(f" {name}") + 1 :])]
        elif line.endswith(":") and not line.startswith(" "):
            lines.append(".SS " + line[:-1])
            is_list = not line.startswith("Example")
        elif is_list and re.match(r"  \S", line):
            option, _, meaning = line.strip().partition("  ")
            lines += [".TP", ".B " + escaped(option), escaped(meaning.strip())]
        else:
            lines += [escaped(line.strip())] + ([".br"] if line.startswith("  npuprof") else [])
    return lines


def main() -> None:
    program = sys.argv[1]
    listing = help_of(program).partition("Subcommands:")[2]
    lines = [OPENING]
    for name in re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE):
        lines += command_section(name, help_of(program, name))
    print(*lines, CLOSING, sep="\n")


if __name__ == "__main__":
    main()
