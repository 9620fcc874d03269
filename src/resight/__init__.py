"""Video person re-identification: train, score, and search your own recordings."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# The libraries read these once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # a layer that MPS lacks runs on the CPU

if TYPE_CHECKING:
    from resight.embedding.embedder import Embedder as Embedder
    from resight.embedding.embedder import load_model as load_model
    from resight.embedding.points import Grade as Grade
    from resight.errors import ResightError as ResightError
    from resight.evaluation.metrics import Scores as Scores
    from resight.evaluation.metrics import score_ranking as score_ranking
    from resight.evaluation.scoring import score_descriptors as score_descriptors
    from resight.footage.boxes import Detections as Detections
    from resight.footage.boxes import Trajectory as Trajectory
    from resight.footage.detector import Detector as Detector
    from resight.footage.detector import load_detector as load_detector
    from resight.footage.linking import TrackerSettings as TrackerSettings
    from resight.footage.photos import SeveralPeople as SeveralPeople
    from resight.footage.tracker import Tracker as Tracker
    from resight.footage.video import Video as Video
    from resight.frames.images import Frames as Frames
    from resight.gallery.cases import Case as Case
    from resight.gallery.cases import Decision as Decision
    from resight.gallery.cases import WouldMerge as WouldMerge
    from resight.gallery.erasure import Erasure as Erasure
    from resight.gallery.erasure import Receipt as Receipt
    from resight.gallery.filter import Filter as Filter
    from resight.gallery.gallery import Descriptors as Descriptors
    from resight.gallery.gallery import Gallery as Gallery
    from resight.gallery.gallery import Subject as Subject
    from resight.gallery.people import Person as Person
    from resight.gallery.places import Area as Area
    from resight.gallery.search import Hit as Hit
    from resight.operating.adapt import Adapted as Adapted
    from resight.operating.adapt import adapt as adapt
    from resight.operating.handover import Handover as Handover
    from resight.operating.handover import handover as handover
    from resight.operating.index import index as index
    from resight.operating.listing import Listing as Listing
    from resight.operating.listing import listing as listing
    from resight.operating.run import Indexed as Indexed
    from resight.operating.status import Status as Status
    from resight.operating.status import status as status
    from resight.operating.watch import watch as watch
    from resight.reports.evaluation import Evaluation as Evaluation
    from resight.studies.evaluate import evaluate as evaluate
    from resight.studies.train import train as train
    from resight.studies.train_detector import train_detector as train_detector
    from resight.tracklet import Tracklet as Tracklet

__version__ = "0.4.1"

# Imported on first use, so that the CLI starts at once and searching never loads torch.
_HOMES = {
    "Embedder": "embedding.embedder",
    "load_model": "embedding.embedder",
    "Grade": "embedding.points",
    "ResightError": "errors",
    "Scores": "evaluation.metrics",
    "score_ranking": "evaluation.metrics",
    "score_descriptors": "evaluation.scoring",
    "Detections": "footage.boxes",
    "Trajectory": "footage.boxes",
    "Detector": "footage.detector",
    "load_detector": "footage.detector",
    "SeveralPeople": "footage.photos",
    "Frames": "frames.images",
    "Case": "gallery.cases",
    "Decision": "gallery.cases",
    "WouldMerge": "gallery.cases",
    "Erasure": "gallery.erasure",
    "Receipt": "gallery.erasure",
    "Filter": "gallery.filter",
    "Descriptors": "gallery.gallery",
    "Gallery": "gallery.gallery",
    "Subject": "gallery.gallery",
    "Person": "gallery.people",
    "Area": "gallery.places",
    "Hit": "gallery.search",
    "Adapted": "operating.adapt",
    "adapt": "operating.adapt",
    "Handover": "operating.handover",
    "handover": "operating.handover",
    "Indexed": "operating.run",
    "index": "operating.index",
    "Status": "operating.status",
    "status": "operating.status",
    "watch": "operating.watch",
    "Listing": "operating.listing",
    "listing": "operating.listing",
    "Evaluation": "reports.evaluation",
    "evaluate": "studies.evaluate",
    "train": "studies.train",
    "train_detector": "studies.train_detector",
    "Tracker": "footage.tracker",
    "TrackerSettings": "footage.linking",
    "Video": "footage.video",
    "Tracklet": "tracklet",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'resight' has no attribute '{name}'")
    if name.lower().startswith(("train", "adapt")):
        import_module("resight.errors").require_extra("torch", "Training")
    return getattr(import_module(f"resight.{_HOMES[name]}"), name)
