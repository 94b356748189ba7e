"""The closing summaries of `train` and `evaluate`."""

from collections.abc import Iterator
from pathlib import Path

from schemas.detections import SOUND
from schemas.evaluation import ClassEvaluation, CrossValidation, Evaluation
from schemas.record import read_record
from schemas.training import Training
from schemas.workspace import Workspace
from twin_plugin.exporters.wording import counted


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def mask_lines(evaluation: Evaluation, workspace: Workspace) -> Iterator[str]:
    shown = {name: figure(value) for name, value in evaluation.scores}
    yield f"Scored {counted(len(evaluation.photos), 'photo')}."
    yield "Lines     F1 {line_f1}, precision {line_precision}, recall {line_recall}".format_map(shown)
    yield f"          {evaluation.scores.false_line_px_per_megapixel:.0f} px of false line a megapixel"
    yield "Pixels    F1 {f1}, precision {precision}, recall {recall}; F1 {best_f1} at the best threshold".format_map(
        shown
    )
    yield "          IoU {iou}, mean IoU {mean_iou}, accuracy {pixel_accuracy}".format_map(shown)
    yield "          sensitivity {sensitivity}, specificity {specificity}".format_map(shown)
    for name, group in evaluation.groups.items():
        shown = {score: figure(value) for score, value in group.scores}
        scores = "line F1 {line_f1}, sensitivity {sensitivity}, specificity {specificity}".format_map(shown)
        yield f"{name.capitalize():<10}{scores} in {counted(group.photos, 'photo')}"
    yield f"Open      {workspace.worst_cases} to see the mistakes"
    yield f"          {workspace.precision_recall} and {workspace.evaluation} for the figures"


def class_lines(evaluation: ClassEvaluation, workspace: Workspace) -> Iterator[str]:
    count = sum(one.patches for one in evaluation.classes)
    what = (
        f"{count} patches, whose classes were derived from masks" if evaluation.derived else counted(count, "picture")
    )
    yield f"Scored {what}: accuracy {figure(evaluation.accuracy)}, F1 {figure(evaluation.f1)}."
    width = max(len(one.name) for one in evaluation.classes)
    for one in evaluation.classes:
        scores = f"F1 {figure(one.f1)}, precision {figure(one.precision)}, recall {figure(one.recall)}"
        yield f"Class     {one.name:<{width}}  {scores} of {one.patches}"
    yield f"Open      {workspace.confusion_matrix} and {workspace.evaluation} for the figures"


def evaluation_summary(evaluation: Evaluation | ClassEvaluation, out: Path) -> Iterator[str]:
    workspace = Workspace(out)
    return (
        mask_lines(evaluation, workspace) if isinstance(evaluation, Evaluation) else class_lines(evaluation, workspace)
    )


def course_lines(workspace: Workspace) -> Iterator[str]:
    """Of a published method."""
    if workspace.is_own(workspace.training):
        training = read_record(Training, workspace.training, "Train again.")
        spent = training.checks[-1].spent
        yield (
            f"Trained   {training.method} for {counted(spent.steps, 'step')} in {spent.seconds / 60:.1f} minutes; "
            f"step {training.kept_step} scored best and is kept"
        )
        if training.undertrained:
            yield "Note      It was still improving. Run the command again with more --steps or --minutes to go on."


def training_summary(result: Evaluation | ClassEvaluation | CrossValidation, out: Path) -> Iterator[str]:
    workspace = Workspace(out)
    if isinstance(result, CrossValidation):
        yield f"Cross-validated: {result.score} {figure(result.mean)}, standard deviation {figure(result.deviation)}."
        yield f"Folds     {', '.join(map(figure, result.folds))}"
        yield "Note      Each fold's own photos also tuned its model. Evaluate on others to be sure."
        yield f"Open      {workspace.folds}, and {workspace.fold(1).root} and so on for the models and their scores"
        return
    yield from evaluation_summary(result, out)
    if isinstance(result, ClassEvaluation) and result.classes[0].name != SOUND:
        yield "Note      No class is sound, so detect will mark every patch. If one is, name its folder 'sound'."
    yield from course_lines(workspace.classifier)
    yield from course_lines(workspace)
    yield "Note      These are the validation photos, which also tuned the model. Evaluate on others to be sure."
    commands = "detect, inspect and evaluate" if isinstance(result, Evaluation) else "detect and evaluate"
    yield f"Use it    with --model {workspace.trained_model} in {commands}"
