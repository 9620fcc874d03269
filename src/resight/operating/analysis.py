"""The part of indexing that reads videos and writes nothing, and so can run on other machines."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from resight.embedding.embedder import Embedder, load_model
from resight.errors import ResightError, require_extra
from resight.footage.consecutive import with_consecutive_crops
from resight.footage.detected import Detected
from resight.footage.detector import load_detector
from resight.footage.given import Given
from resight.footage.mot import read_mot
from resight.footage.stretches import Finder, Resume, Stretch, stretches
from resight.footage.video import Video
from resight.progress import log
from resight.read_ahead import ReadAhead
from resight.runtime import core_count

MOST_AT_ONCE = 4  # videos: more would only wait for the interpreter's lock
AHEAD = 50_000_000  # bytes of a video's results that may wait for their turn

Outcome = Iterable[Stretch | str]  # a video's stretches and, if it could not be read to its end, why


@dataclass(frozen=True)
class Job:
    source: int
    path: str
    resume: Resume
    boxes: Path | None
    fps: float | None
    detector: str | None


def analyse(job: Job, model: Embedder, threads: int | None = None) -> Generator[Stretch | str]:
    finder: Finder
    if job.boxes:
        finder = Given(read_mot(job.boxes), model, job.resume)
    else:
        finder = Detected(load_detector(job.detector, threads, model.device), model, job.resume)
    try:
        with Video(job.path, job.fps, threads) as video, closing(stretches(video, finder, job.resume)) as found:
            for stretch in found:
                yield _for_motion(stretch, job, model, threads) if model.config.reads_motion else stretch
    except ResightError as error:
        yield str(error)


def _for_motion(stretch: Stretch, job: Job, model: Embedder, threads: int | None) -> Stretch:
    if not stretch.tracks:
        return stretch
    with Video(job.path, job.fps, threads) as video:
        return stretch._replace(tracks=with_consecutive_crops(stretch.tracks, video, model))


@contextmanager
def analysers(cluster: str | None) -> Iterator[Callable[[Iterable[Job], Embedder], Iterator[tuple[Job, Outcome]]]]:
    """Yield a function that gives each job's outcome, in the jobs' order: from here, or from a Dask cluster."""
    if cluster is None:
        with ExitStack() as held:  # so that no thread outlives an error in the reader
            yield lambda jobs, model: held.enter_context(closing(_side_by_side(jobs, model)))
        return
    require_extra("cluster", "--cluster")
    from distributed import Client

    try:
        client = Client(cluster, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ResightError(f"No Dask scheduler answers at {cluster}.") from error
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for one.")
        yield partial(_spread, client.get_executor(pure=False), 2 * max(sum(client.nthreads().values()), 2))


def _side_by_side(jobs: Iterable[Job], model: Embedder) -> Generator[tuple[Job, Outcome]]:
    """A video on each core. Decoding and the networks release the interpreter's lock, so threads will do."""
    waiting, cores = iter(jobs), core_count()
    first = list(islice(waiting, min(cores, MOST_AT_ONCE)))
    if len(first) < 2:
        yield from ((job, analyse(job, model)) for job in chain(first, waiting))
        return
    threads = cores // len(first)
    under_way: deque[tuple[Job, ReadAhead[Stretch | str]]] = deque()
    jobs = chain(first, waiting)
    try:
        while True:
            for job in islice(jobs, len(first) - len(under_way)):
                under_way.append((job, ReadAhead(analyse(job, model, threads), _bytes_of, AHEAD)))
            if not under_way:
                return
            yield under_way[0]
            under_way.popleft()[1].close()
    finally:
        for _, outcome in under_way:
            outcome.close()


def _bytes_of(stretch: Stretch | str) -> int:
    """Roughly."""
    tracks = [] if isinstance(stretch, str) else stretch.tracks
    return 50_000 + sum(track.trajectory.rows.nbytes + sum(len(crop.jpeg) for crop in track.crops) for track in tracks)


def _spread(executor: Executor, ahead: int, jobs: Iterable[Job], model: Embedder) -> Iterator[tuple[Job, Outcome]]:
    under_way: deque[tuple[Job, Future[list[Stretch | str]]]] = deque()
    for job in jobs:
        under_way.append((job, executor.submit(_analyse_whole, job, model.folder)))
        if len(under_way) >= ahead:
            first, outcome = under_way.popleft()
            yield first, outcome.result()
    while under_way:
        first, outcome = under_way.popleft()
        yield first, outcome.result()


_workers_model = lru_cache(maxsize=1)(load_model)


def _analyse_whole(job: Job, model: Path) -> list[Stretch | str]:
    return list(analyse(job, _workers_model(model)))
