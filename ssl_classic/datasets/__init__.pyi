from .book import load_benchmark as load_benchmark
from .dataset import Dataset as Dataset
