"""A general network takes and gives messages, so its codec has little to do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sesc.verify.codec import Codec, Script
from sesc.verify.requests import Request, RunRequest
from sesc.verify.results import Messages, Run
from sesc_sim.devs import Event, Message
from sesc_sim.devs.tables import MESSAGE_COLUMNS
from sesc_sim.devs.values import spell

if TYPE_CHECKING:
    from sesc.network.model import RunnableNetwork


class NetworkCodec(Codec[Script, Message]):
    subject = "a network"
    refused = ("scores", "probabilities", "threshold", "table", "strings")
    answers_in_batches = by_sentence = True

    def __init__(self, model: "RunnableNetwork") -> None:
        self._model = model

    def read(self, request: Request) -> Script:
        self._model.check_style(request.hardware)
        if request.input is None or request.path or hasattr(request.input, "columns"):
            return self._model.prepared(request.input)
        rows = [[*map(spell, message), ""][:3] for message in request.input]
        return self._model.prepared(rows or None)

    def script(self, inputs: Script, request: Request, hardware: bool) -> Script:
        return inputs

    def decode(self, inputs: Script, script: Script, outputs: Sequence[Event]) -> Messages:
        return Messages(script.model, outputs)

    def present(self, answers: Sequence[Message], request: RunRequest) -> Run:
        return Run("messages", answers, MESSAGE_COLUMNS)
