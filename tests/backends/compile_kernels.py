"""Compiles the Triton kernels for an A100 and an H100, which needs neither."""

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from factspan.retrieval.kernels import BLOCK, RESCORED, maxima_kernel, scores_kernel, tiling_for


def compiled(kernel, questions, constants, capability, **options):
    pointers = [questions, "*i8", "*fp32", "*i64", "*fp32"]
    constants = {"WIDTH": 768, "BLOCK": BLOCK, **constants}
    signature = {name: "constexpr" if name in constants else "i32" for name in kernel.arg_names}
    signature |= dict(zip(kernel.arg_names, pointers, strict=False))
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(pointers))}
    source = ASTSource(kernel, signature, constants, aligned)
    return triton.compile(source, target=GPUTarget("cuda", capability, 32), options=options)


for capability in (80, 90):
    compiled(scores_kernel, "*fp32", {"ROWS": RESCORED}, capability)
    for tile, depth, warps, stages in map(tiling_for, (1, 128, 1024)):
        constants = {"TILE": tile, "DEPTH": depth}
        kernel = compiled(maxima_kernel, "*i8", constants, capability, num_warps=warps, num_stages=stages)
        assert ".s32.s8.s8" in kernel.asm["ptx"], "the product is not on 8-bit tensor cores"
        assert kernel.metadata.shared <= 99 * 1024
