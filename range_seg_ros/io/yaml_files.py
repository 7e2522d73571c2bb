"""Reading the small YAML and JSON files that people write by hand."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

_LARGEST_FILE = 2**18  # bytes; a calibration takes about 1,000 and a robot's parameters 50,000
_MOST_ALIASES = 24
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as ROS and JSON do, and refuses a name that is given twice."""

    _aliases = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few aliases of aliases can stand for more values than any reader could visit.
        if self.check_event(yaml.AliasEvent):
            self._aliases += 1
            if self._aliases > _MOST_ALIASES:
                raise ValueError(f"the file has more than {_MOST_ALIASES} *aliases")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(
                        f"line {key.start_mark.line + 1}: {key.value!r} is given twice"
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("-+.0123456789"))
_Loader.yaml_constructors = {
    **_Loader.yaml_constructors,
    "tag:yaml.org,2002:opencv-matrix": _Loader.construct_yaml_map,
}


def read_mapping(path: Path) -> dict[Any, Any]:
    """The names and values in a YAML or JSON file; none for an empty file."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"the file is larger than the {_LARGEST_FILE // 1024} KiB allowed")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text; save it as UTF-8") from None
    # OpenCV's first line is not valid YAML, and JSON may be indented with tabs, which YAML forbids.
    text = text.replace("%YAML:", "#YAML:", 1).replace("\u00a0", " ")
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")
    documents = _documents(text)
    if any(document != documents[0] for document in documents):
        raise ValueError("the file holds several documents, parted by ---; keep one")
    if documents and not isinstance(documents[0], dict):
        raise ValueError("the file must hold `name: value` lines, with a space after each colon")
    return documents[0] if documents else {}


def read_value(text: str) -> Any:
    """One value, typed as it would be in a file."""
    return next(iter(_documents(text)), None)


def refuse_misspelt(names: Iterable[Any], known: Iterable[str]) -> None:
    """Other tools add names of their own to a file, but one that is nearly ours is a slip."""
    known = list(known)
    for name in map(str, names):
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.85)
        if close and name not in known:
            raise ValueError(f"unknown name {name!r}: did you mean {close[0]!r}?")


def _documents(text: str) -> list[Any]:
    try:
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        remedy = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        if re.search(r"(^|\s)//", text):
            remedy = "; start comments with #, not //"
        raise ValueError(
            f"line {line} is not valid YAML or JSON: {error.problem}{remedy}"
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"the file is not valid YAML or JSON: {error}") from None
