import re
from pathlib import Path

import made_inputs as made
from run_results import files

from range_seg_ros.io.output_kinds import OUTPUT_KINDS

PAGE = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_pages_examples_run(range_seg, capsys):
    for folder in ("frames", "bags"):
        Path(folder).mkdir()
    for name in ("depth.png", "frames/0.png", "frames/1.png"):
        Path(name).write_bytes(made.encoded(made.box_mm()))
    made.write_bag(Path("recording"), made.box_recording(2, made.ROS1), "ros1")
    for name in ("left", "right"):
        made.write_bag(Path("bags", name), made.box_recording(2))
    for text in blocks("yaml"):
        Path(text.split()[1]).write_text(text)  # its first line is a comment with its name

    (commands,) = blocks("sh")
    for command in commands.splitlines():
        run = range_seg(command.removeprefix("range-seg "))
        assert run.status == 0, run.err
        assert "warning" not in run.err
        assert files(re.search(r"-o (\w+)", command)[1])
    exec(blocks("python")[0], {})
    assert capsys.readouterr().out.startswith("plane [")


def test_the_page_lists_every_output():
    for name, kind in OUTPUT_KINDS.items():
        row = re.search(rf"^\| `{name}` \| `NAME.*", PAGE, re.MULTILINE)[0]
        assert tuple(re.findall(r"`NAME\.(.*?)`", row)) == kind.files
        assert tuple(re.findall(r"`/range_seg/(.*?)`", row)) == kind.topics
