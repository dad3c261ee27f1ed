"""A sweep's tables and plots, in other people's readers. FOVEATE names the binary."""

import csv
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from scipy import stats

RATES = ["1e-4", "1e-2"]
# Special in LaTeX, in XML and in a spreadsheet.
FOLDER = "=50%_of_<a>&b#$^~{}"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    desk = tmp_path_factory.mktemp("desk")
    (desk / FOLDER).symlink_to(os.path.join(os.path.dirname(__file__), "../fixtures/data/images/light"))
    line = f"sweep track-photos --device cpu --seeds 4 --grid optimizer.lr={','.join(RATES)} --out out"
    settings = ["train.episodes=160", "eval.episodes=20", "eval.validation=5", "model.hidden_units=16"]
    words = [*line.split(), f'--grid=env.folder="{FOLDER}"', *(f"--set={setting}" for setting in settings)]
    subprocess.run([os.environ["FOVEATE"], *words], cwd=desk, check=True)
    return desk / "out"


def rows(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def test_scipy_gets_the_summary_from_the_trials(sweep):
    trials = rows(sweep / "trials.csv")
    slow, fast = ([float(row["test"]) for row in trials if row["optimizer.lr"] == rate] for rate in RATES)
    first, second = rows(sweep / "summary.csv")
    assert (first["difference"], second["pairs"]) == ("", "4")
    assert float(second["test"]) == pytest.approx(stats.trim_mean(fast, 0.25))
    interval = stats.ttest_rel(fast, slow).confidence_interval()
    assert [float(second[f"difference_{end}"]) for end in ("low", "high")] == pytest.approx(interval, abs=1e-4)
    assert FOLDER in first["env.folder"] and not first["env.folder"].startswith("=")


def test_the_plots_are_xml_with_their_values_as_text(sweep):
    for key, values in [("optimizer.lr", RATES), ("env.folder", [FOLDER])]:
        text = "".join(ElementTree.parse(sweep / f"{key}.svg").getroot().itertext())
        assert all(word in text for word in [key, *values])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_sets_the_table(sweep):
    document = r"\documentclass{article}\begin{document}\input{summary.tex}\end{document}"
    subprocess.run(["pdflatex", "-halt-on-error", "-jobname=paper", document], cwd=sweep, check=True)
    assert (sweep / "paper.pdf").read_bytes().startswith(b"%PDF")
