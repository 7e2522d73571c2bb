"""`range-seg eval` on folders that the renderer writes."""

import json
import shutil
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest

from range_seg_ros.cli.main import main
from range_seg_ros.evaluation.folder import read_folder, write_sample
from range_seg_ros.evaluation.rendering import orbit, tabletop
from range_seg_ros.evaluation.scorecard import SCORES, evaluate


@pytest.fixture(scope="module")
def samples():
    frames = orbit(tabletop(1, ["can", "box"], distance=0.45), 2, "structured", (320, 240))
    return [
        replace(sample, name=f"f{i}", support=table(sample), foreground=sample.objects)
        for i, sample in enumerate(frames)
    ]


def table(sample):
    return (sample.surfaces == np.bincount(sample.surfaces.ravel()).argmax()).astype(np.uint8)


@pytest.fixture
def folder(samples, tmp_path):
    for sample in samples:
        write_sample(tmp_path / "set", sample)
    return tmp_path / "set"


def scores_of(folder, capsys, *options):
    assert main(["eval", str(folder), "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_written_folder_reads_back(samples, folder):
    for written, read in zip(samples, read_folder(folder), strict=True):
        for name in {field.name for field in fields(written)} - {"exact_normals"}:
            np.testing.assert_equal(getattr(read, name), getattr(written, name))


def test_json_has_every_score_that_the_truth_allows(samples, folder, capsys):
    scores = scores_of(folder, capsys)
    assert scores == pytest.approx(
        {n: v if v < np.inf else None for n, v in evaluate(samples).items()}
    )
    assert set(SCORES) - set(scores) == {"object_f_cluttered"}


def test_the_table_names_the_five_classes(folder, capsys):
    assert main(["eval", str(folder)]) == 0
    text = capsys.readouterr().out
    assert all(word in text for word in ("correct", "over-", "under-", "missed", "noise"))


def test_frames_with_poses_can_be_scored_separately(folder, capsys):
    assert "surface_ids_kept" not in scores_of(folder, capsys, "--separately")


def test_colour_that_is_asked_for_must_be_there(folder, capsys):
    assert main(["eval", str(folder), "--color"]) == 1
    assert "f0.color.jpg" in capsys.readouterr().err


def test_parameters_reach_the_pipeline(folder, capsys):
    scores = scores_of(folder, capsys, "-p", "max_depth=0.01")
    assert scores["missed"] == scores["true_surfaces"] > 0
    assert scores["normal_error"] is None


def test_pictures_are_replaced_only_on_request(folder, tmp_path, capsys):
    command = ["eval", str(folder), "--pictures", str(tmp_path / "errors")]
    assert main(command) == 0
    assert cv2.imread(str(tmp_path / "errors" / "f1.errors.png")).shape[1] == 6 * 640
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0


def test_files_as_editors_save_them_score_the_same(folder, capsys):
    clean = scores_of(folder, capsys)
    for name in ("f0.json", "f0.pose.txt"):
        text = (folder / name).read_text().replace("\n", "\r\n")
        (folder / name).write_bytes(text.encode("utf-8-sig"))
    cv2.imwrite(str(folder / "f0.boundary.png"), cv2.imread(str(folder / "f0.boundary.png")))
    (folder / "._f0.depth.png").write_bytes(b"left by macOS")
    assert scores_of(folder, capsys) == clean


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def described(text):
    return b'{"fx": 280, "fy": 280, "cx": 160, "cy": 120, ' + text + b"}"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f1.json", None, "No such file"),
        ("f1.json", described(b'"curved": 3'), "list of labels"),
        ("f1.json", described(b'"boundary_tolerance": -1'), "whole number"),
        ("f1.json", described(b'"boundary_tolerence": 1'), "did you mean"),
        ("f1.json", described(b'"shapes": {"1": {"kind": "sphere"}}'), "radius"),
        ("f1.surfaces.png", png(np.zeros((4, 6), np.uint8)), "6x4"),
        ("f1.objects.png", png(np.full((240, 320, 3), (1, 2, 3), np.uint8)), "colour"),
        ("f1.boundary.png", png(np.ones((240, 320), np.uint8)), "255"),
        ("f1.pose.txt", b"1 0 0", "4x4"),
        ("f1.color.jpg", b"not a picture", "corrupt"),
        ("f1.color.png", png(np.zeros((4, 6, 3), np.uint8)), "6x4"),
    ],
    ids=range(11),
)
def test_bad_truth_names_the_file_and_the_cause(folder, capsys, name, content, cause):
    (folder / name).write_bytes(content) if content else (folder / name).unlink()
    assert main(["eval", str(folder)]) == 1
    message = capsys.readouterr().err
    assert name in message
    assert cause in message


def test_folders_without_frames_or_truth_say_so(folder, tmp_path, capsys):
    assert main(["eval", str(tmp_path)]) == 1
    assert "NAME.depth.png" in capsys.readouterr().err
    for name in ("f0.depth.png", "f0.json"):
        shutil.copy(folder / name, tmp_path)
    assert main(["eval", str(tmp_path)]) == 0
    assert "No truth" in capsys.readouterr().out
