from typing import Annotated

from cachelint.cli.options import option
from cachelint.cli.output import emit
from cachelint.errors import InputError
from cachelint.render.escape import printable


def store(clear: Annotated[bool, option("--clear", "Delete them.")] = False) -> None:
    """Where are the vectors and scores kept? They hold no text.

    \b
    Example:
      cachelint store --clear
    """
    from cachelint.models.store import DEFAULT_MAX_BYTES, store_files, store_path

    files = store_files()
    size = f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"
    if not clear:
        most = f"{DEFAULT_MAX_BYTES / 1e6:,.0f} MB"
        emit(printable(f"{store_path()}: {size} of at most {most}") + "\n")
        return
    try:
        for file in files:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    emit(printable(f"Deleted {size} from {store_path().parent}") + "\n")
