from .protocol import compare as compare
from .protocol import learning_curve as learning_curve
from .report import format_report as format_report
from .report import write_report as write_report
from .statistics import mean_ranks as mean_ranks
from .statistics import summarize as summarize
from .studies import assumption_map as assumption_map
from .studies import book_table as book_table
