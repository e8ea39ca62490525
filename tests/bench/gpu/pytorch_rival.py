"""The exact ways to find each request's nearest entry with a PyTorch matrix product and a minimum.

They hold for a model of weighted squares and records that know every metric: the score is then the squared distance
between points of 71 whole numbers. Each way goes from the records in host memory to ids and scores in host memory,
with the library on the card beforehand, as ours is. Writing and reading the scores is what takes the time, so an 8-bit
product, which writes 32 bits a score, has no edge over the ways here.
"""

from collections.abc import Callable

import numpy as np
import numpy.typing as npt
import torch

Tensor = torch.Tensor
Bytes = npt.NDArray[np.uint8]
# From the requests' rows to each one's least score and the first entry that has it.
Search = Callable[[Tensor], tuple[Tensor, Tensor]]

WIDTH = 80  # 71 coordinates and room for the norms, in a multiple of 16
DIGIT = 2048  # Half precision holds every whole number up to this


class Rival:
    def __init__(self, library: Bytes, scales: list[int], request_count: int) -> None:
        self.scales = torch.tensor(scales, device="cuda", dtype=torch.float32)
        self.right = self.rows_of(torch.from_numpy(library).cuda(), are_requests=False)
        self.staged = torch.empty((request_count, 48), dtype=torch.uint8, pin_memory=True)
        self.answers = torch.empty((2, request_count), dtype=torch.int32, pin_memory=True)

    def rows_of(self, records: Tensor, are_requests: bool) -> Tensor:
        """A request's row times an entry's is their score. The norms ride in spare columns, as two digits."""
        cells = records[:, :32]
        points = torch.cat([cells >> 4, cells & 15, records[:, 32:39] * self.scales], 1)
        norms = points.square().sum(1, keepdim=True)
        digits = [norms // DIGIT, norms % DIGIT]
        weights = [torch.full_like(norms, DIGIT), torch.ones_like(norms)]
        rows = torch.cat([-2 * points, *digits, *weights] if are_requests else [points, *weights, *digits], 1)
        return torch.nn.functional.pad(rows, (0, WIDTH - rows.shape[1]))

    def run(self, search: Search, requests: Bytes) -> npt.NDArray[np.int32]:
        """The scores and the ids."""
        self.staged.copy_(torch.from_numpy(requests))
        scores, ids = search(self.rows_of(self.staged.cuda(non_blocking=True), are_requests=True))
        self.answers.copy_(torch.stack([scores.int(), ids.int()]))
        answers: npt.NDArray[np.int32] = self.answers.numpy()
        return answers

    def ways(self, rows: int, least: Search) -> dict[str, Search]:
        """Each works on `rows` requests at a time, and takes the minimum with `least`."""
        wide, narrow = self.right.T, self.right.half().T

        def widening(left: Tensor) -> Tensor:
            return torch.mm(left, narrow, out_dtype=torch.float32)

        tensor_float = Replayed(lambda left: least(left @ wide), rows, torch.float32)
        half_to_float = Replayed(lambda left: least(widening(left)), rows, torch.float16)
        half = Replayed(lambda left: least(left @ narrow), rows, torch.float16)

        def half_then_redo(left: Tensor) -> tuple[Tensor, Tensor]:
            # Writing half the bytes is exact for a least score below DIGIT; the few others are done again.
            scores, ids = half(left)
            scores, again = scores.float(), (scores >= DIGIT).nonzero()[:, 0]
            scores[again], ids[again] = widening(left[again].half()).min(1)
            return scores, ids

        return {"tf32": tensor_float, "fp16 to fp32": half_to_float, "fp16, large scores redone": half_then_redo}


class Replayed:
    """A search over slices of its input, as a CUDA graph, so that small slices pay nothing for their launches."""

    def __init__(self, search: Search, rows: int, dtype: torch.dtype) -> None:
        self.search, self.rows, self.dtype = search, rows, dtype
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, left: Tensor) -> tuple[Tensor, Tensor]:
        if self.graph is None:
            self.left = left.to(self.dtype, copy=True)
            self.search(self.left[: self.rows])
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                found = [self.search(part) for part in self.left.split(self.rows)]
                self.found = torch.cat([scores for scores, _ in found]), torch.cat([ids for _, ids in found])
        self.left.copy_(left)
        self.graph.replay()
        return self.found


def plain_minimum(scores: Tensor) -> tuple[Tensor, Tensor]:
    least, ids = scores.min(1)
    return least, ids


def two_step_minimum(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Carrying an index slows a reduction, so this finds the best block without one, and then looks inside it."""
    blocks = scores.view(len(scores), 16, -1)
    least, block = blocks.amin(2).min(1)
    inside = blocks[torch.arange(len(scores), device=scores.device), block].argmin(1)
    return least, block * blocks.shape[2] + inside


def minimums() -> dict[str, Search]:
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch._dynamo.config.recompile_limit = 64
    return {
        "min": plain_minimum,
        "two-step min": two_step_minimum,
        "compiled min": torch.compile(plain_minimum, dynamic=False),
        "compiled two-step min": torch.compile(two_step_minimum, dynamic=False),
    }
