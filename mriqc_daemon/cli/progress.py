"""Progress on standard error, for anything slow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share done, from 0 to 1. A log gets a line a quarter."""
    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=4)

        def show(share: float) -> None:
            if not console.is_terminal and int(4 * share) > progress.tasks[0].completed:
                console.print(f"{label}: {share:.0%}", markup=False)
            progress.update(task, completed=4 * share)

        yield show
