"""`foveate score` agrees with TrackEval and the got10k toolkit. FOVEATE names the binary."""

import json
import os
import subprocess
from unittest.mock import MagicMock

import numpy as np
import pytest
import trackeval
from got10k.experiments import otb, uav123, vot
from got10k.utils.metrics import poly_iou

FRAMES = 40


def score(result, truth, *flags):
    command = [os.environ["FOVEATE"], "--device=cpu", "score", result, truth, *flags, "--json"]
    return json.loads(subprocess.check_output(command))


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def random_scene(rng, benchmark):
    """A crowd with gaps and distractors, and a tracker that misses, doubles, swaps and invents boxes."""
    count = rng.integers(2, 25)
    # A coarse grid makes ties, and overlaps of exactly 0.5.
    grid = rng.choice([0.001, 0.1, 1, 5])
    boxes = np.hstack([rng.uniform(0, rng.choice([20, 60, 200]), (count, 2)), rng.uniform(20, 40, (count, 2))])
    classes = np.where(rng.random(count) < 0.6, 1, rng.integers(2, 14, count))
    classes[0] = 1
    track_ids = np.arange(count)

    def snap(box):
        return (np.round(box / grid) * grid).round(3)

    truth, result = [], []
    for frame in range(1, FRAMES + 1):
        boxes[:, :2] += rng.normal(0, 2, (count, 2))
        if rng.random() < 0.2:
            pair = rng.choice(count, 2, replace=False)
            track_ids[pair] = track_ids[pair[::-1]]
        has_truth, has_result = rng.random(2) < 0.9
        for index in rng.permutation(count):
            if has_truth and rng.random() < 0.9:
                mark = int(rng.random() < (0.9 if classes[index] == 1 else 0.2))
                rest = [*rng.integers(-1, 14, 2), 0] if benchmark == "MOT15" else [classes[index], 1]
                truth.append([frame, index + 1, *snap(boxes[index]), mark, *rest])
            for first_id, chance in [(1, 0.8), (100, 0.2)]:
                if has_result and rng.random() < chance:
                    box = snap(boxes[index] + rng.normal(0, 3, 4))
                    box[2:] *= rng.choice([1, 0, -1], 2, p=[0.98, 0.01, 0.01])
                    result.append([frame, first_id + track_ids[index], *box, 1, -1, -1, -1])
    return result, truth


def assert_as_trackeval(folder, result, truth, benchmark):
    sequence = f"{benchmark}-01"
    result = save(folder / "trackers" / "tracker" / "data" / f"{sequence}.txt", result)
    truth = save(folder / sequence / "gt" / "gt.txt", truth)
    dataset = trackeval.datasets.MotChallenge2DBox(
        {
            "GT_FOLDER": str(folder),
            "TRACKERS_FOLDER": str(folder / "trackers"),
            "BENCHMARK": benchmark,
            "SEQ_INFO": {sequence: FRAMES},
            "SKIP_SPLIT_FOL": True,
        }
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("tracker", sequence), "pedestrian")
    clear = trackeval.metrics.CLEAR().eval_sequence(data)
    expected = {
        "hota": trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean(),
        "mota": clear["MOTA"],
        "idf1": trackeval.metrics.Identity().eval_sequence(data)["IDF1"],
        "false_positives": clear["CLR_FP"],
        "misses": clear["CLR_FN"],
        "switches": clear["IDSW"],
    }
    assert score(result, truth, "--mot") == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("benchmark", ["MOT15", "MOT17", "MOT20"])
@pytest.mark.parametrize("seed", range(12))
def test_random_scenes_score_as_in_trackeval(tmp_path, benchmark, seed):
    assert_as_trackeval(tmp_path, *random_scene(np.random.default_rng(seed), benchmark), benchmark)


def test_an_overlap_of_a_half_rounds_as_in_trackeval(tmp_path):
    boxes = np.random.default_rng(0).uniform(1, 50, (FRAMES, 4)).round(1)
    truth = [[frame, 1, *box, 1, 1, 1] for frame, box in enumerate(boxes, 1)]
    result = [[frame, 1, *box * [1, 1, 0.5, 1], 1, -1, -1, -1] for frame, box in enumerate(boxes, 1)]
    assert_as_trackeval(tmp_path, result, truth, "MOT17")


def random_track(seed):
    """A result that begins with the true box, as a tracker's does, and its truth."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(40, 90, (300, 4)).round(seed % 3)
    result = np.abs(truth + rng.normal(0, 10, truth.shape)).round(seed % 3) + [0, 0, 1, 1]
    # These lie on the thresholds of overlap and of precision.
    result[1::7] = truth[1::7] * [1, 1, 0.5, 1]
    result[2::7] = truth[2::7] + [12, 16, 0, 0]
    result[3::50] = np.nan
    result[0] = truth[0]
    return result, truth


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("experiment", [otb.ExperimentOTB, uav123.ExperimentUAV123])
def test_one_object_scores_as_in_got10ks_report(tmp_path, experiment, seed):
    result, truth = random_track(seed)
    if experiment is uav123.ExperimentUAV123:
        truth[5::20] = np.nan
    # The constructor would download the data set.
    toolkit = object.__new__(experiment)
    toolkit.dataset = MagicMock(seq_names=["clip"])
    toolkit.dataset.__len__.return_value = 1
    toolkit.dataset.__iter__.return_value = [([], truth)]
    toolkit.result_dir = toolkit.report_dir = tmp_path
    toolkit.nbins_iou, toolkit.nbins_ce = 21, 51
    toolkit.plot_curves = MagicMock()

    scores = score(save(tmp_path / "tracker" / "clip.txt", result), save(tmp_path / "truth.txt", truth))
    report = toolkit.report(["tracker"])["tracker"]["overall"]
    assert scores["auc"] == pytest.approx(report["success_score"], abs=1e-9)
    assert scores["precision"] == pytest.approx(report["precision_score"], abs=1e-9)


def test_vots_codes_are_misses_where_got10k_leaves_them_out(tmp_path, monkeypatch):
    # The toolkit needs two things that NumPy has dropped: this name, and arrays as scalars.
    monkeypatch.setattr(np, "NaN", np.nan, raising=False)
    monkeypatch.setattr(vot, "poly_iou", lambda *regions: poly_iou(*regions).item())
    result, truth = random_track(0)
    result = np.where(np.isnan(result), truth, result).tolist()
    result[0] = [1]
    result[20:26] = [[2], [0], [0], [0], [0], [1]]
    overlaps = object.__new__(vot.ExperimentVOT)._calc_iou(result, truth, bound=None)
    scores = score(save(tmp_path / "result.txt", result), save(tmp_path / "truth.txt", truth))
    assert np.isnan(overlaps).sum() == 7
    assert scores["mean_overlap"] == pytest.approx(np.nan_to_num(overlaps[1:]).mean(), abs=1e-9)
