"""sesc image: a forest as the writes that load it into a reloadable design."""

import argparse
from pathlib import Path

from sesc.cli.model_options import add_model_options
from sesc.diagnostics import UsageError

EXAMPLE = """\
sesc compile forest.ses --target verilog --style memory --reloadable -o build
sesc image retrained.ses --design build -o retrained.bin"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "--design", type=Path, required=True, metavar="DIR", help="the design's output folder"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the image to write"
    )


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from sesc.cli.loading import load_model
    from sesc.forest.groups import refuse_groups
    from sesc.forest.hardware.memory.image import image_writes
    from sesc.forest.model import ForestModel
    from sesc_sim.files import write_atomically
    from sesc_sim.hdl.manifest import Manifest

    model = load_model(arguments)
    if not isinstance(model, ForestModel):
        raise UsageError(f"{model.name} is not a forest, so it has no image", code="image-mismatch")
    refuse_groups(model.forest, "the memory style")
    writes = image_writes(model.forest, Manifest.read(arguments.design / "manifest.json"))
    write_atomically(arguments.output, np.array(writes, "<u4").tobytes())
    print(f"{arguments.output}: {len(writes):,} writes")
    if model.classes:
        print(f"answers count from 0 through the classes {list(model.classes)}")
    print(f"totals are in steps of 1/{model.forest.scale}")
    return 0
