"""Builds an ONNX graph over texts that are laid end to end, without padding."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

OPSET = 21


class PackedGraph:
    """A graph under construction, whose values are named by strings.

    Its input `ids` holds the tokens of all texts. Its input `groups` has a (text, token) array
    of places in `ids` for each run of texts of one length.
    """

    def __init__(self, folder: Path) -> None:
        """Each matrix goes to a file in `folder`, since a graph's own copies cost memory."""
        self._folder, self._numbers = folder, count()
        inputs = [
            helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"]),
            helper.make_tensor_sequence_value_info("groups", TensorProto.INT64, [None, None]),
        ]
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(
            helper.make_graph([], "packed", inputs, []), opset_imports=opsets, ir_version=10
        )
        self._graph = self._model.graph

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, and name its output. An input that is no name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = self._name(operator)
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def each_group(self, step: Callable[..., str], *sequences: str) -> str:
        """The sequence of what `step` makes of each group, and of its item in `sequences`."""
        turn, go_on, done = map(self._name, ("turn", "go_on", "done"))
        inputs = [
            helper.make_tensor_value_info(turn, TensorProto.INT64, []),
            helper.make_tensor_value_info(go_on, TensorProto.BOOL, []),
            helper.make_tensor_sequence_value_info(done, TensorProto.FLOAT, None),
        ]
        self._graph = body = helper.make_graph([], self._name("body"), inputs, [])
        made = step(*(self.node("SequenceAt", each, turn) for each in ("groups", *sequences)))
        outputs = self.node("Identity", go_on), self.node("SequenceInsert", done, made)
        body.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        self._graph = self._model.graph
        turns = self.node("SequenceLength", "groups")
        return self.node("Loop", turns, "", self.node("SequenceEmpty"), body=body)

    def stacked(self, step: Callable[..., str], *sequences: str) -> str:
        """The matrices that `step` makes of the groups, one under another."""
        return self.node("ConcatFromSequence", self.each_group(step, *sequences), axis=0)

    def finished(self, *outputs: str) -> ModelProto:
        declare = helper.make_tensor_value_info
        self._graph.output.extend(declare(name, TensorProto.FLOAT, None) for name in outputs)
        return self._model

    def _name(self, kind: str) -> str:
        return f"{kind}{next(self._numbers)}"

    def _constant(self, values: Any) -> str:
        constants, array = self._model.graph.initializer, np.asarray(values)
        name = self._name("constant")
        if array.ndim < 2:
            constants.append(numpy_helper.from_array(array, name))
            return name
        np.ascontiguousarray(array).tofile(self._folder / name)
        tensor = constants.add(name=name, dims=array.shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        return name
