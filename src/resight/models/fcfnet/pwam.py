"""PWAM, the pixel-wise attention module, and its attention generation module (AGM)."""

from torch import Tensor, nn


class AGM(nn.Sequential):
    """S = sigmoid(conv_c(ReLU(conv_b(ReLU(conv_a(F)))))): (N, C, h, w) -> (N, 1, h, w)."""

    def __init__(self, channels: int) -> None:
        width = channels // 2
        score = nn.Conv2d(width, 1, 1)
        nn.init.zeros_(score.weight)
        nn.init.zeros_(score.get_parameter("bias"))
        super().__init__(_conv(channels, width, 1), nn.ReLU(), _conv(width, width, 3), nn.ReLU(), score, nn.Sigmoid())


class PWAM(nn.Module):
    """block(pool(block(S * F))): (N, C, h, w) -> (N, 2C, h/2, w/2). With `learned` off, S = 1."""

    def __init__(self, channels: int, learned: bool = True) -> None:
        super().__init__()
        self.agm = AGM(channels) if learned else None
        self.blocks = nn.Sequential(*_block(channels, channels), nn.MaxPool2d(2), *_block(channels, 2 * channels))

    def forward(self, res4: Tensor) -> Tensor:
        maps: Tensor = self.blocks(res4 if self.agm is None else self.agm(res4) * res4)
        return maps


def _conv(inputs: int, outputs: int, size: int, bias: bool = True) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=bias)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    return conv


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [_conv(inputs, outputs, 3, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
