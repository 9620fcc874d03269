"""Any Hugging Face object detector, narrowed to people."""

import os
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from torch import Tensor, nn

from resight.errors import ResightError

FILES = ("config.json", "preprocessor_config.json", "model.safetensors")


class PersonDetector(nn.Module):
    """(1, H, W, 3) RGB uint8 -> (queries, 5): centre x and y, width and height as shares of the image; score."""

    mean: Tensor
    std: Tensor

    def __init__(self, network: Any, processor: Any) -> None:
        super().__init__()
        self.network, self.labels = network.eval(), len(network.config.id2label)
        self.kind: str = network.config.model_type
        people = [int(i) for i, name in network.config.id2label.items() if name.lower() in ("person", "pedestrian")]
        if not people:
            raise ResightError("This detector has no class named 'person'.")
        self.person = people[0]
        mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0.0] * 3, [1.0] * 3)
        self.register_buffer("mean", torch.tensor(mean)[:, None, None])
        self.register_buffer("std", torch.tensor(std)[:, None, None])
        size = dict(processor.size)
        self.fixed_size = (size["height"], size["width"]) if size.get("height") else None

    @classmethod
    def load(cls, name: str, revision: str | None = None) -> PersonDetector:
        """From a folder or the hub. Only safetensors are read, and no code that comes with the model is run."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # or it asks a service on the hub to convert other weights
        try:
            # Left to itself, transformers asks the hub even for a model that it has.
            at_hand = Path(name).is_dir() or all(
                isinstance(try_to_load_from_cache(name, f, revision=revision), str) for f in FILES
            )
            options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": at_hand, "revision": revision}
            network = transformers.AutoModelForObjectDetection.from_pretrained(
                name, use_safetensors=True, attn_implementation="eager", **options
            )
            processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
        except (OSError, ValueError) as error:
            raise ResightError(f"The detector '{name}' could not be loaded: {str(error).splitlines()[0]}") from error
        return cls(network, processor)

    def forward(self, pixels: Tensor) -> Tensor:
        found = self.network(pixel_values=(pixels.permute(0, 3, 1, 2) / 255 - self.mean) / self.std)
        logits = found.logits[0].float()
        # DETR's kind has an extra class for "nothing"; later detectors score each class alone.
        scores = logits.softmax(-1) if logits.shape[-1] > self.labels else logits.sigmoid()
        return torch.cat([found.pred_boxes[0].float(), scores[:, self.person, None]], dim=1)
