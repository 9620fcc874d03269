"""What describes a network: enough to build it again."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Settings(BaseModel):
    """Values that are checked once and never change. A mistyped name is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FCFNetSettings(Settings):
    """The defaults are the paper's full model."""

    family: Literal["fcfnet"] = "fcfnet"
    height: int = Field(128, ge=32, le=1024, multiple_of=16)
    width: int = Field(64, ge=32, le=1024, multiple_of=16)
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[float, float, float] = (0.229, 0.224, 0.225)
    backbone: str = Field("resnet50.tv_in1k", pattern=r"^[\w.]+$")  # a timm ResNet
    last_stride: Literal[1, 2] = 1
    conv5: bool = True
    instance_norm: int = Field(0, ge=0, le=3)  # how many of Conv1 to Conv3 normalise half their channels per frame
    fusion: str = Field("attention", pattern=r"^(attention|normalised-attention|mean|max|.+:\w+)$")
    stripes: int = Field(1, ge=1)  # horizontal parts that are pooled apart
    stripe_size: int = Field(0, ge=0)  # values that each stripe is projected to; 0 keeps the backbone's
    gam: Literal["learned", "fixed", "off"] = "learned"
    pwam: Literal["learned", "fixed", "off"] = "learned"
    retrieve: Literal["both", "pwam"] = "both"
    whiten: float = Field(0, ge=0)  # the ridge of a whitening fitted after training; 0 is none

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.retrieve == "pwam" and self.pwam == "off":
            raise ValueError("retrieve = 'pwam' needs the PWAM branch")
        rows = self.height // (32 if self.pwam != "off" or (self.conv5 and self.last_stride == 2) else 16)
        if rows % self.stripes:
            raise ValueError(f"stripes must divide the last map's {rows} rows")
        return self

    @property
    def has_modules(self) -> bool:
        return self.gam != "off" or self.pwam != "off"

    @property
    def has_own_fusion(self) -> bool:
        return ":" in self.fusion

    def baseline(self) -> "FCFNetSettings":
        """The stage-1 model: the same, without GAM and PWAM."""
        return self.model_copy(update={"gam": "off", "pwam": "off", "retrieve": "both", "whiten": 0.0})


class STFMMSettings(Settings):
    """The defaults are the paper's N = 3, p = 13."""

    family: Literal["stfmm"] = "stfmm"
    height: Literal[128] = 128
    width: Literal[64] = 64
    parts: int = Field(3, ge=1, le=8)
    overlap: int = Field(13, ge=0, le=64)
    hidden: int = Field(128, ge=1)
    dropout: float = Field(0.6, ge=0, lt=1)

    def strips(self) -> list[tuple[int, int]]:
        """The first row and the height of each part, top to bottom."""
        height = (self.height + (self.parts - 1) * self.overlap) // self.parts
        return [(n * (height - self.overlap), height) for n in range(self.parts)]


Architecture = Annotated[FCFNetSettings | STFMMSettings, Field(discriminator="family")]
CROP_MARGIN = 8  # rows and columns that STFMM's crops leave out
