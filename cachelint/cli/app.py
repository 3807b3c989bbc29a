"""The `cachelint` command, and the one place where errors become exit codes."""

import io
import logging
import os
import signal
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from cachelint.cli.audit import audit
from cachelint.cli.collapse import collapse
from cachelint.cli.diversity import diversity
from cachelint.cli.explain import explain
from cachelint.cli.gate import gate
from cachelint.cli.inspect import inspect
from cachelint.cli.label import label
from cachelint.cli.options import with_option_groups
from cachelint.cli.output import warn
from cachelint.cli.overlap import overlap
from cachelint.cli.pull import pull
from cachelint.cli.replay import replay
from cachelint.cli.report import report
from cachelint.cli.store import store
from cachelint.cli.tune import tune
from cachelint.common.garbage import rare_collections
from cachelint.errors import CachelintError, first_line, without_credentials

_DEBUG_VARIABLE = "CACHELINT_DEBUG"


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            # A usage error repeats the word that it could not place.
            error.message = without_credentials(error.message)
            raise


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


_WARNINGS = _Warnings()

app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    diversity,
    collapse,
    audit,
    explain,
    replay,
    overlap,
    label,
    tune,
    gate,
    report,
    inspect,
    pull,
    store,
):
    app.command()(with_option_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cachelint {version('cachelint')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Find the wrong hits in the log of an LLM semantic cache, and measure the fix.

    \b
    Example:
      cachelint diversity @sample
    """


@rare_collections()
def main(arguments: list[str] | None = None) -> None:
    # Polars' allocator would keep what a scan has freed, and seem to need a fifth more memory.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:100,muzzy_decay_ms:0")
    # With a read-only home folder it manages alone, but warns at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    logging.getLogger("cachelint").addHandler(_WARNINGS)
    # Unwinding, as on Ctrl-C, cancels a query that a server is running for us.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="cachelint")
    except CachelintError as error:
        warn(f"cachelint: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        warn(f"cachelint: {first_line(error)}. Check the disk, and the folder for temporary files.")
        sys.exit(2)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in Polars is no `Exception`.
        _print_fault(error)
        # Python would exit with 1, which a CI job reads as "the gate failed".
        sys.exit(2)


def _print_fault(error: BaseException) -> None:
    """Where it happened, but not its message, in which a library may quote a prompt or a key."""
    if os.environ.get(_DEBUG_VARIABLE):
        traceback.print_exception(error)
        return
    print("Traceback (most recent call last):", file=sys.stderr)
    traceback.print_tb(error.__traceback__)
    warn(
        f"cachelint: an unexpected {type(error).__name__}. Its message may quote the log, "
        f"so it is shown only with {_DEBUG_VARIABLE}=1."
    )
