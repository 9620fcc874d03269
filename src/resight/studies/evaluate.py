"""Scoring a model on a dataset, under a named protocol."""

from resight.datasets import Dataset, Protocol, Split, load_dataset
from resight.datasets.records import mark_of
from resight.embedding.config import ModelConfig, find_model, read_config
from resight.embedding.embedder import Embedder, Precision, load_model
from resight.embedding.frame_policies import Spread
from resight.errors import ResightError
from resight.files import StrPath
from resight.reports.evaluation import Evaluation
from resight.studies.embedded import check_scorable, embed_protocol


def evaluate(
    dataset: StrPath,
    model: StrPath | Embedder | None = None,
    *,
    protocol: str | None = None,
    split: Split | None = None,
    rerank: bool = False,
    device: str = "auto",
) -> Evaluation:
    """Score a model, by default on its own split's test people, or on everyone if it never saw the dataset."""
    if isinstance(model, Embedder) and device not in ("auto", model.device):
        raise ResightError(f"That model is loaded on '{model.device}', not '{device}'.")
    config = model.config if isinstance(model, Embedder) else read_config(find_model(model))
    own_split, own_protocol = _trained_under(dataset, config)
    data = load_dataset(dataset, own_split if split is None else split, protocol or own_protocol)
    check_scorable(data)
    name, chosen = data.protocol()
    precision: Precision = "int8" if isinstance(config.frame_policy, Spread) else "float"  # as papers score
    embedder = model if isinstance(model, Embedder) else load_model(model, device=device, precision=precision)
    embedded = embed_protocol(embedder, chosen)
    scores = embedded.scores(rerank)
    return Evaluation(
        dataset=data.name,
        split=data.split,
        split_origin=data.split_origin,
        protocol=name,
        model=config.name,
        policy=config.policy_name,
        rerank=rerank,
        scores=scores,
        calibrated=embedded.calibrated(config.points.same_person).scores(rerank),
        trial=embedded.trial(config.points),
        overlap=_overlap(data, chosen, config),
        failures=embedded.failures(scores),
    )


def _trained_under(path: StrPath, config: ModelConfig) -> tuple[Split, str | None]:
    """The split and protocol under which the model last trained on this dataset."""
    everyone = load_dataset(path, "all")
    runs = [run for run in config.trained_on if isinstance(run.split, int) and run.split < everyone.splits]
    marks = {mark_of(t) for t in everyone.train} if runs else set()
    for run in reversed(runs):
        if not marks.isdisjoint(run.marks.split()):
            return int(run.split), run.protocol if run.protocol in everyone.protocols else None
    return "all" if everyone.splits > 1 else 0, None


def _overlap(data: Dataset, protocol: Protocol, config: ModelConfig) -> str | None:
    marks = {mark for t in config.trained_on for mark in t.marks.split()}
    scored = {t.person for t in protocol.queries}
    seen = {t.person for t in data.tracklets if t.person in scored and mark_of(t) in marks}
    if seen:
        return f"The model trained on {len(seen)} of the {len(scored)} people scored here, so these figures flatter it."
    names = {t.dataset for t in config.trained_on} - {data.name}
    if {"MARS", "Market-1501"} <= names | {data.name} and data.name in ("MARS", "Market-1501"):
        return (
            "MARS extends Market-1501, with the same people and cameras, and the model trained on the other of the two."
        )
    return None
