"""What a model folder holds, and its config.json."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from resight.embedding.frame_policies import POLICY_PATTERN, Consecutive, FramePolicy, frame_policy
from resight.embedding.points import OperatingPoints
from resight.errors import ResightError
from resight.files import StrPath, file_digest
from resight.models.settings import Architecture, Settings

FORMAT = 3
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
A_GALLERY = "A gallery's unlabelled crops"
BUNDLED = Path(__file__).parent / "bundled"


class TrainedOn(Settings):
    dataset: str
    split: int | str
    protocol: str | None = None  # only where it changes who trains
    people: int
    terms: str
    marks: str = Field(repr=False)  # of each training tracklet, by which `evaluate` knows it again

    @classmethod
    def gallery(cls, run: str, people: int) -> Self:
        """A run of `adapt`, by the name that its gallery's audit log knows it under."""
        return cls(dataset=A_GALLERY, split="all", people=people, terms="those of its footage", marks=run)

    @property
    def is_gallery(self) -> bool:
        return self.dataset == A_GALLERY


class ModelConfig(Settings):
    format: int = FORMAT
    id: str = Field(pattern=r"^[0-9a-f]{16}$")  # descriptors are comparable only under one id
    name: str
    architecture: Architecture
    size: int = Field(ge=1)  # of a descriptor
    policy: str = Field(pattern=POLICY_PATTERN)
    clip_frames: int = Field(ge=1)
    prune: int = Field(ge=0, le=90)
    prune_by: Literal["quality", "chance"] = "quality"
    threshold: float  # the raw cosine above which two pieces of track in one video are one person
    points: OperatingPoints
    trained_on: list[TrainedOn]  # oldest first: a fine-tuned model inherits its parent's
    files: dict[str, str]  # the SHA-256 of each file that inference reads

    @model_validator(mode="before")
    @classmethod
    def _with_points(cls, values: Any) -> Any:
        """Formats 1 and 2 have none."""
        if isinstance(values, dict) and "points" not in values and isinstance(values.get("threshold"), int | float):
            return values | {"points": OperatingPoints.around(values["threshold"])}
        return values

    @property
    def frame_policy(self) -> FramePolicy:
        return frame_policy(self.policy, self.clip_frames, self.prune)

    @property
    def frames_kept(self) -> int:
        """How many crops of a track in a video are worth keeping for this model."""
        return self.frame_policy.kept

    @property
    def reads_motion(self) -> bool:
        """Whether its frames must follow each other."""
        return isinstance(self.frame_policy, Consecutive)

    @property
    def policy_name(self) -> str:
        """The frame policy as reports name it."""
        return str(self.frame_policy)

    @property
    def has_scorer(self) -> bool:
        """Whether the folder holds a stage-1 network too."""
        return self.prune > 0 and self.prune_by == "quality"


def graph_file(graph: str, int8: bool = False) -> str:
    """`frames` embeds single frames, `fusion` joins a clip's, and `quality` scores frames for pruning."""
    return f"{graph}.int8.onnx" if int8 else f"{graph}.onnx"


def verified(folder: Path, config: ModelConfig, name: str) -> Path:
    path = folder / name
    if not path.is_file() or file_digest(path) != config.files.get(name):
        raise ResightError(f"{path} is missing or damaged, or belongs to another model.")
    return path


def find_model(name: StrPath | None) -> Path:
    """The folder of the bundled model, of a path, or of a Hugging Face repository written as hf:OWNER/NAME."""
    if name is None or (str(name) == "bundled" and not Path(name).exists()):
        return BUNDLED
    if Path(name).is_dir():
        return Path(name).resolve()
    repository = str(name).removeprefix("hf:")
    # A mistyped local path must not go out as a request, nor be answered with a stranger's weights.
    if repository == str(name) and (repository.count("/") != 1 or Path(name).parent.exists() or Path(name).anchor):
        raise ResightError(f"There is no model folder at {name}.")
    from huggingface_hub import snapshot_download

    wanted = [CONFIG, WEIGHTS, CARD, "*.onnx"]
    try:
        try:
            return Path(snapshot_download(repository, allow_patterns=wanted, local_files_only=True))
        except OSError:
            return Path(snapshot_download(repository, allow_patterns=wanted))
    except Exception as error:  # the client's errors share no other base
        raise ResightError(f"{name} is neither a model folder nor a Hugging Face repository in reach.") from error


def read_config(folder: Path) -> ModelConfig:
    path = folder / CONFIG
    if not path.is_file():
        raise ResightError(f"{folder} is not a model folder: it has no {CONFIG}. If it is still training, let it end.")
    try:
        values = json.loads(path.read_bytes())
        if isinstance(values, dict) and isinstance(values.get("format"), int) and values["format"] > FORMAT:
            raise ResightError(f"{folder} has model format {values['format']}, newer than {FORMAT}. Upgrade resight.")
        config = ModelConfig.model_validate(values)
    except (json.JSONDecodeError, UnicodeDecodeError, ValidationError) as error:
        raise ResightError(f"{path} is damaged, or does not describe a resight model.") from error
    if any(Path(name).name != name for name in config.files):
        raise ResightError(f"{path} names files outside its folder.")
    return config
