"""Print every figure and ratio, or those of the named sections. Run it on an idle machine."""

import argparse
import os
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "accuracy",
    "matching",
    "adapting",
    "embedding",
    "detection",
    "tracking",
    "video",
    "watching",
    "scoring",
    "gallery",
    "erasure",
    "pages",
    "training",
    "levers",
    "mars",
    "planted",
    "faults",
    "handover",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
parser.add_argument(
    "--data", type=Path, default=os.environ.get("RESIGHT_DATA"), help="holds ward, pets2009, one-by-one"
)
parser.add_argument("--viper", type=Path, help="VIPeR's folder; without it, its rows are left out")
parser.add_argument("--market", type=Path, help="Market-1501's folder, for the levers section")
parser.add_argument("--crops", type=Path, help="unlabelled people from benchmarks.crops, for the levers section")
parser.add_argument("--yolox", type=Path, help="yolox_nano.onnx; without it, the tracking peer is left out")
parser.add_argument("--pictures", type=Path, help="holds penn and flickr, for the detection section")
parser.add_argument("--detector", help="in place of the bundled one")
parser.add_argument("--work", type=Path, required=True, help="keeps trained models and made-up inputs between runs")
options = parser.parse_args()
if options.data is None or set(options.sections) - set(SECTIONS):
    parser.error(f"give --data, and sections from: {', '.join(SECTIONS)}")
options.work.mkdir(parents=True, exist_ok=True)
for section in options.sections or SECTIONS:
    print(f"\n## {section}", flush=True)
    for line in import_module(f"benchmarks.{section}").run(options):
        print(line, flush=True)
