"""Evaluation: labelled photos to `evaluation.json` and its two pictures."""

from collections.abc import Sequence

from detection.evaluation.judging import Judged, judge, tolerance_for
from detection.evaluation.pictures import precision_recall_plot, sheet_of, worst_view
from detection.evaluation.scores import confidence_bands, group_scores, scores_of
from detection.inference import AnyEngine
from detection.labelled.sample import Sample
from detection.lines.confidence import Calibration
from schemas.arrays import Array
from schemas.evaluation import Evaluation, PhotoScores
from schemas.runner import Runner
from schemas.workspace import Workspace

WORST_CASES = 12
LONGEST_TITLE = 28


def judge_all(
    step: str, engine: AnyEngine, calibration: Calibration, samples: Sequence[Sample], runner: Runner
) -> list[Judged]:
    return runner.map(step, lambda sample: judge(engine, calibration, sample)[0], samples)


def evaluate(engine: AnyEngine, samples: Sequence[Sample], workspace: Workspace, runner: Runner) -> Evaluation:
    calibration = engine.calibration
    judged = judge_all("Scoring", engine, calibration, samples, runner)
    ranked = sorted(zip(samples, judged, strict=True), key=lambda pair: -pair[1].wrong_px)

    def case(sample: Sample) -> tuple[str, Array, dict[str, Array]]:
        (photo, label), (counts, mask) = sample.read(), judge(engine, calibration, sample)
        title = f"{sample.photo.name[-LONGEST_TITLE:]}: {counts.wrong_px} px wrong"
        return title, *worst_view(photo, label, mask, tolerance_for(sample, label))

    cases = runner.map("Drawing the worst cases", case, [sample for sample, _ in ranked[:WORST_CASES]])
    evaluation = Evaluation(
        scores=scores_of(judged),
        confidence=confidence_bands(judged),
        groups=group_scores(judged),
        photos=[
            PhotoScores(path=str(sample.photo).encode(errors="replace").decode(), scores=scores_of([counts]))
            for sample, counts in ranked
        ],
    )
    workspace.remove_own(workspace.confusion_matrix)
    workspace.write(workspace.worst_cases, sheet_of(cases))
    workspace.write(workspace.precision_recall, precision_recall_plot(judged, evaluation.scores))
    workspace.write(workspace.evaluation, evaluation.model_dump_json(indent=1).encode())
    return evaluation
