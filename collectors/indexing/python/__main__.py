"""Answers a pickled request on standard input."""

import pickle
import sys

from protocov.collectors.indexing.python.indexer import index_project

pickle.dump(index_project(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
