"""The tree is as the map in docs/architecture.md says, and its libraries can be linked together."""

import re
import subprocess
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

from harness.cluster import BIN_DIR, ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
ROWS = [line.split("|")[1:-1] for line in PAGE.partition("## Map")[2].splitlines() if line.startswith("| `")]


def paths_in(text):
    return re.findall(r"`([\w-]+/[\w./-]*)`", text)


MAY_USE = {paths_in(row[0])[0]: paths_in(row[2]) for row in ROWS if len(row) == 3 and "tests/" not in row[0]}
FOLDERS = [folder for row in ROWS if len(row) == 2 for folder in paths_in(row[0])]


def sources():
    return [str(path.relative_to(ROOT)) for part in MAY_USE for path in (ROOT / part).rglob("*.[ch]")]


def includes():
    pairs = [
        (source, header)
        for source in sources()
        for header in re.findall(r'^#include "(.+\.h)"', (ROOT / source).read_text(), re.MULTILINE)
    ]
    assert pairs
    return pairs


def part_of(path):
    return path.split("/")[0] + "/"


def folder_of(path):
    """None for a file at the top of its part."""
    steps = path.split("/")
    return f"{steps[0]}/{steps[1]}/" if len(steps) > 2 else None


def symbols():
    """The external symbols of every library, in a paragraph for each object file."""
    libraries = [BIN_DIR.parent / part / f"lib{part.rstrip('/')}.a" for part in MAY_USE]
    return subprocess.run(
        ["nm", "--extern-only", *libraries], capture_output=True, text=True, check=True
    ).stdout


def test_the_map_lists_every_folder_of_code():
    assert {folder_of(source) for source in sources()} - {None} == set(FOLDERS)


def test_every_path_on_the_page_exists():
    paths = [path for path in paths_in(PAGE) if part_of(path) in MAY_USE]
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_a_part_includes_only_what_it_may_use():
    assert [
        (source, header)
        for source, header in includes()
        if part_of(header) not in ["proto/", part_of(source), *MAY_USE[part_of(source)]]
    ] == []


def test_a_folder_includes_only_those_listed_before_it():
    assert [
        (source, header)
        for source, header in includes()
        if part_of(source) == part_of(header)
        and folder_of(source)
        and folder_of(header)
        and FOLDERS.index(folder_of(header)) > FOLDERS.index(folder_of(source))
    ] == []


def test_no_modules_include_each_other_in_a_circle():
    """A module is a source file with the header of the same name."""
    uses = defaultdict(set)
    for source, header in includes():
        uses[source[:-2]] |= {header[:-2]} - {source[:-2]}
    TopologicalSorter(uses).prepare()


def test_no_files_call_each_other_in_a_circle():
    objects = {
        f"{text.split()[0]}{number}": text for number, text in enumerate(symbols().strip().split("\n\n"))
    }
    homes = {name: file for file, text in objects.items() for name in re.findall(r" [BDRT] (\w+)", text)}
    uses = {
        file: {homes[name] for name in re.findall(r" U (\w+)", text) if name in homes}
        for file, text in objects.items()
    }
    assert homes["shard_serve"] in uses[homes["node_new"]]
    TopologicalSorter(uses).prepare()


def test_no_symbol_is_defined_twice():
    """Given two in static libraries, the linker may take the first for both and say nothing."""
    definitions = Counter(re.findall(r"^\w+ [BDRT] ([a-z]\w*)$", symbols(), re.MULTILINE))
    assert definitions["replica_propose"] == 1
    assert [name for name, count in definitions.items() if count > 1] == []
