from typing import Any

import roughsql
from roughsql.cli.parameters import Format, ModelFile, Out, Source, with_options
from roughsql.cli.running import emit
from roughsql.options import commands


@with_options(*commands.EVALUATE)
def evaluate(
    model: ModelFile, source: Source, format: Format = "table", out: Out = None, **options: Any
) -> None:
    """Recount a model's rules on a table.

    \b
    Examples:
      roughsql evaluate model.json march.parquet
    """
    emit(roughsql.evaluate(model, source, **options), format, out)
