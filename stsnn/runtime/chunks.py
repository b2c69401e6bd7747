"""How work is cut into chunks. Plain Python, so that an exported module shares it."""

MAX_TEXT_BYTES = 8192
LONG_TEXT_BYTES = 2048  # one pair's matrices can be large, so such pairs' chunks run one at a time
ROW_BYTES = 16  # what a row costs beyond its text, which bounds a chunk of empty texts too
# Larger chunks sort into tighter batches and repeat fewer look-ups; smaller ones stay in cache.
CPU_CHUNK_BYTES = 2**22
GPU_CHUNK_BYTES = 2**23  # for each 16 GB of the card's memory


def chunk_ends(total_bytes: int, max_bytes: int, workers: int) -> list[int]:
    """Even cuts from 0 to `total_bytes`, as many for each worker."""
    chunks = max(1, (total_bytes + max_bytes - 1) // max_bytes)
    if total_bytes >= workers << 17:  # enough to outweigh a chunk's fixed cost
        chunks = (chunks + workers - 1) // workers * workers
    return [chunk * total_bytes // chunks for chunk in range(chunks + 1)]
