"""The option groups that each command takes."""

from roughsql.options.engine import EngineOptions
from roughsql.options.into import IntoOptions
from roughsql.options.methods import Lem2Options
from roughsql.options.mining import MiningOptions, ValidationOptions
from roughsql.options.monitoring import MonitoringOptions
from roughsql.options.output import AddedOptions, ExportOptions
from roughsql.options.reading import ReadingOptions
from roughsql.options.rough import (
    CutOptions,
    ReductOptions,
    RegionOptions,
    RoughOptions,
    UnknownOptions,
)
from roughsql.options.table import ColumnOptions, FilterOptions, RowOptions

SOURCE = (ReadingOptions, EngineOptions)
TABLE = (ColumnOptions, RowOptions, *SOURCE)
MINE = (MiningOptions, RoughOptions, Lem2Options, ValidationOptions, *TABLE, IntoOptions)
SHOW = (ExportOptions, AddedOptions)
PREDICT = (AddedOptions, FilterOptions, *SOURCE, IntoOptions)
EVALUATE = (MonitoringOptions, RowOptions, *SOURCE)
MEASURE = (RoughOptions, RegionOptions, UnknownOptions, *TABLE)
REDUCT = (ReductOptions, RoughOptions, *TABLE)
DISCRETIZE = (CutOptions, *TABLE)
